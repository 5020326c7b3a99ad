# Ubuntu 20.04 with ROS Noetic and Python 3.8, for amd64, arm64 and 32-bit ARM
FROM ros:noetic-ros-core AS relay
WORKDIR /anylane
COPY onboard onboard
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["/ros_entrypoint.sh", "python3", "-m", "onboard.relay"]

# ONNX Runtime has no build for 32-bit boards.
FROM relay AS libraries
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/*
COPY requirements.txt .
RUN python3 -m pip install --no-cache-dir --upgrade pip && python3 -m pip install --no-cache-dir -r requirements.txt
COPY driver.onnx .

FROM libraries AS agent
RUN python3 -m pip install --no-cache-dir aido-protocols-daffy==6.1.1
ENTRYPOINT ["python3", "-m", "onboard.agent"]

FROM libraries AS driver
ENTRYPOINT ["/ros_entrypoint.sh", "python3", "-m", "onboard.drive"]
