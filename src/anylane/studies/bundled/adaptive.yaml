question: Do ranges that tune themselves beat ranges that are set by hand?
seeds: 5
base: {recipe: lane, episodes: 2}
arms:
  none: {randomization: none}
  uniform: {randomization: dynamics}
  too wide:
    randomization: &wide
      sample_time: [0.01, 0.12]
      wheel_distance: [0.08, 0.4]
      motor_speed: &speed [0.3, 1.2]
      motor_delay: &delay [0, 0.45]
      motor_time_constant: &lag [0.05, 0.8]
      right_motor_speed: *speed
      right_motor_delay: *delay
      right_motor_time_constant: *lag
  # Section 7.1 of Béres (2021): one robot that is somewhat harder to drive, here the hard end of table 2
  pessimistic: {randomization: [none, {wheel_distance: 0.18, motor_speed: 0.7, motor_delay: 0.16, motor_time_constant: 0.3}]}
  # They may grow as far as the ranges that are too wide.
  adr: {randomization: *wide, control.sampler: adr}
  doraemon: {randomization: *wide, control.sampler: doraemon}
baseline: uniform

episodes: 100
conditions:
  inside: {randomization: dynamics}
  sluggish: {randomization: {wheel_distance: [0.18, 0.26], motor_delay: [0.16, 0.3], motor_time_constant: [0.3, 0.5]}}
  lively: {randomization: {wheel_distance: [0.1, 0.14], motor_speed: [0.7, 1], motor_time_constant: [0.1, 0.2]}}
  table 8: {randomization: {wheel_distance: 0.215, motor_speed: 0.58, motor_delay: 0.07, motor_time_constant: 0.3}}
