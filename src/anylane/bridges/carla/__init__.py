"""A CARLA 0.9.16 server as a Town world. CARLA moves the cars; the route, images, state and reward are that world's."""
