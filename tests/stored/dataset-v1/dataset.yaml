format_version: 1
world: duckie
'on': own
seed: 0
size: [12, 16]
scenes: 3
validation_scenes: 1
maps: []
validation_maps: []
shard_scenes: 256
randomization:
  groups: [visual]
  strength: 1.0
  camera_height:
    uniform: [0.097, 0.121]
    chance: 1.0
    per: episode
  camera_forward:
    uniform: [0.052, 0.082]
    chance: 1.0
    per: episode
  camera_pitch:
    uniform: [0.13, 0.43]
    chance: 1.0
    per: episode
  camera_yaw:
    normal: [0.0, 0.03]
    chance: 0.6
    per: episode
  camera_roll:
    normal: [0.0, 0.02]
    chance: 0.6
    per: episode
  camera_shake:
    normal: [0.0, 0.004]
    chance: 1.0
    per: step
  focal_length:
    log_uniform: [235.0, 420.0]
    chance: 1.0
    per: episode
  lens_distortion:
    uniform: [0.2, 0.38]
    chance: 0.55
    per: episode
  lens_centre_x:
    normal: [0.0, 12.0]
    chance: 0.5
    per: episode
  lens_centre_y:
    normal: [-7.0, 17.0]
    chance: 0.5
    per: episode
  white_width:
    uniform: [0.036, 0.058]
    chance: 1.0
    per: episode
  white_margin:
    uniform: [0.0, 0.02]
    chance: 0.5
    per: episode
  yellow_width:
    uniform: [0.019, 0.032]
    chance: 1.0
    per: episode
  yellow_shift:
    normal: [0.0, 0.004]
    chance: 1.0
    per: episode
  dash_pitch:
    log_uniform: [0.05, 0.11]
    chance: 1.0
    per: episode
  dash_fill:
    uniform: [0.5, 1.0]
    chance: 0.7
    per: episode
  stop_line_depth:
    uniform: [0.024, 0.056]
    chance: 1.0
    per: episode
  curve_bulge:
    uniform: [0.0, 1.2]
    chance: 0.7
    per: episode
  curve_facets:
    uniform: [0.0, 1.0]
    chance: 0.5
    per: episode
  tape_wobble:
    uniform: [0.0, 0.007]
    chance: 0.6
    per: episode
  white_brightness:
    uniform: [0.6, 1.0]
    chance: 1.0
    per: episode
  white_warmth:
    uniform: [-0.1, 0.15]
    chance: 1.0
    per: episode
  yellow_hue:
    uniform: [0.075, 0.18]
    chance: 1.0
    per: episode
  yellow_saturation:
    uniform: [0.35, 1.0]
    chance: 1.0
    per: episode
  yellow_brightness:
    uniform: [0.55, 1.0]
    chance: 1.0
    per: episode
  red_hue:
    uniform: [-0.06, 0.04]
    chance: 1.0
    per: episode
  red_saturation:
    uniform: [0.55, 1.0]
    chance: 1.0
    per: episode
  red_brightness:
    uniform: [0.5, 1.0]
    chance: 1.0
    per: episode
  tape_wear:
    uniform: [0.0, 0.5]
    chance: 0.35
    per: episode
  road_hue:
    uniform: [0.0, 1.0]
    chance: 0.6
    per: episode
  road_saturation:
    uniform: [0.0, 0.25]
    chance: 1.0
    per: episode
  road_brightness:
    uniform: [0.04, 0.42]
    chance: 1.0
    per: episode
  road_grain:
    uniform: [0.0, 0.25]
    chance: 1.0
    per: episode
  grain_size:
    log_uniform: [0.002, 0.012]
    chance: 1.0
    per: episode
  road_stains:
    uniform: [0.0, 0.5]
    chance: 0.4
    per: episode
  tile_contrast:
    uniform: [0.0, 0.3]
    chance: 1.0
    per: episode
  tile_seams:
    uniform: [-0.7, 0.4]
    chance: 0.5
    per: episode
  verge_hue:
    uniform: [0.0, 1.0]
    chance: 0.5
    per: episode
  verge_saturation:
    uniform: [0.0, 0.9]
    chance: 1.0
    per: episode
  verge_brightness:
    uniform: [0.05, 0.75]
    chance: 1.0
    per: episode
  verge_grain:
    uniform: [0.0, 0.9]
    chance: 1.0
    per: episode
  floor_hue:
    uniform: [0.0, 1.0]
    chance: 1.0
    per: episode
  floor_saturation:
    uniform: [0.0, 0.5]
    chance: 1.0
    per: episode
  floor_brightness:
    log_uniform: [0.04, 0.9]
    chance: 1.0
    per: episode
  object_tint:
    uniform: [0.0, 1.0]
    chance: 0.6
    per: episode
  sky_hue:
    uniform: [0.0, 1.0]
    chance: 1.0
    per: episode
  sky_saturation:
    uniform: [0.0, 0.7]
    chance: 1.0
    per: episode
  sky_brightness:
    uniform: [0.03, 1.0]
    chance: 1.0
    per: episode
  wall_height:
    log_uniform: [0.1, 3.0]
    chance: 0.7
    per: episode
  wall_distance:
    log_uniform: [0.03, 3.0]
    chance: 1.0
    per: episode
  wall_hue:
    uniform: [0.0, 1.0]
    chance: 0.6
    per: episode
  wall_saturation:
    uniform: [0.0, 0.5]
    chance: 1.0
    per: episode
  wall_brightness:
    uniform: [0.03, 1.0]
    chance: 1.0
    per: episode
  clutter:
    uniform: [0.0, 0.8]
    chance: 0.7
    per: episode
  clutter_size:
    log_uniform: [0.08, 0.8]
    chance: 1.0
    per: episode
  light_brightness:
    log_uniform: [0.08, 0.7]
    chance: 0.28
    per: episode
  light_hue:
    uniform: [0.0, 1.0]
    chance: 1.0
    per: episode
  light_saturation:
    uniform: [0.0, 0.9]
    chance: 0.3
    per: episode
  light_azimuth:
    uniform: [-3.141592653589793, 3.141592653589793]
    chance: 1.0
    per: episode
  light_elevation:
    uniform: [0.15, 1.4]
    chance: 1.0
    per: episode
  light_falloff:
    uniform: [0.0, 0.7]
    chance: 0.5
    per: episode
  shadow_depth:
    uniform: [0.15, 0.95]
    chance: 0.35
    per: episode
  shadow_size:
    log_uniform: [0.25, 2.5]
    chance: 1.0
    per: episode
  shadow_softness:
    log_uniform: [0.03, 1.0]
    chance: 1.0
    per: episode
  glare:
    uniform: [0.1, 0.9]
    chance: 0.4
    per: episode
  glare_size:
    uniform: [0.2, 1.0]
    chance: 1.0
    per: episode
  led_brightness:
    uniform: [0.2, 2.0]
    chance: 0.4
    per: episode
  led_reach:
    uniform: [0.12, 0.4]
    chance: 1.0
    per: episode
  led_focus:
    uniform: [0.0, 1.0]
    chance: 1.0
    per: episode
  led_warmth:
    uniform: [-0.5, 0.5]
    chance: 1.0
    per: episode
  flicker:
    normal: [1.0, 0.015]
    chance: 1.0
    per: step
  exposure:
    log_uniform: [0.65, 1.7]
    chance: 1.0
    per: episode
  auto_exposure:
    uniform: [0.1, 0.8]
    chance: 1.0
    per: episode
  red_gain:
    log_uniform: [0.7, 1.35]
    chance: 1.0
    per: episode
  blue_gain:
    log_uniform: [0.6, 1.4]
    chance: 1.0
    per: episode
  contrast:
    uniform: [-0.6, 0.8]
    chance: 0.6
    per: episode
  haze:
    uniform: [0.0, 0.12]
    chance: 0.25
    per: episode
  vignette:
    uniform: [0.0, 0.6]
    chance: 0.5
    per: episode
  noise:
    log_uniform: [0.002, 0.035]
    chance: 0.7
    per: episode
  blur:
    uniform: [0.0, 6.0]
    chance: 0.5
    per: episode
  shutter_time:
    uniform: [0.0, 0.033]
    chance: 0.5
    per: episode
  bumper_height:
    uniform: [0.03, 0.3]
    chance: 0.08
    per: episode
  bumper_brightness:
    uniform: [0.05, 1.0]
    chance: 1.0
    per: episode
  smudge_size:
    uniform: [0.05, 0.3]
    chance: 0.1
    per: episode
  sample_time: 0.03333333333333333
  sample_jitter: 1.0
  wheel_distance: 0.16
  motor_speed: 0.6
  motor_delay: 0.13333333333333333
  motor_time_constant: 0.23294
  symmetric_motors: 1.0
  right_motor_speed: 0.6
  right_motor_delay: 0.13333333333333333
  right_motor_time_constant: 0.23294
  initial_duty: 0.0
  speed_scale: 1.0
  trim: 0.0
  dead_band: 0.0
  turning_strength: 1.0
  wheel_slip: 0.0
  camera_latency: 0.0
  frame_drops: 0.0
  start_offset:
    uniform: [-0.05, 0.05]
    chance: 1.0
    per: episode
  start_angle:
    uniform: [-0.15, 0.15]
    chance: 1.0
    per: episode
