"""Driver files whose answers are known."""

import onnx


def toy_driver(path, world="duckie", encoders=False):
    """Its duties are the frame's mean red and blue, as shares of the green: not finite for a black frame.

    With `encoders` they are the wheels' speeds instead. Its `lane` is `dt`, and the number of earlier frames.
    """
    text = f"""
    <ir_version: 10, opset_import: ["" : 18], metadata_props: ["world": "{world}"]>
    toy (uint8[48, 64, 3] frame, float[1] memory, float[1] dt{", float[2] wheel_speeds" * encoders})
        => (float[2] action, float[1] next_memory, float[2] lane)
        <int64[2] axes = {{0, 1}}, int64[2] outer = {{0, 2}}, int64[1] middle = {{1}}, float[1] one = {{1}}> {{
        levels = Cast <to = 1> (frame)
        means = ReduceMean <keepdims = 0> (levels, axes)
        red_and_blue = Gather (means, outer)
        green = Gather (means, middle)
        action = {"Identity (wheel_speeds)" if encoders else "Div (red_and_blue, green)"}
        next_memory = Add (memory, one)
        lane = Concat <axis = 0> (dt, memory)
    }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path
