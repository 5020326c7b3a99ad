question: Does visual or dynamics randomization help the default driver?
seeds: 5
base: {recipe: duckie}
arms:
  none: {randomization: none}
  visual: {randomization: visual}
  dynamics: {randomization: dynamics}
  all: {randomization: all}
baseline: none

episodes: 32
conditions:
  # Each arm's own domain, which lies outside those of the arms that lack part of it
  nominal: {randomization: none}
  visual: {randomization: visual}
  dynamics: {randomization: dynamics}
  both: {randomization: all}
  # Outside every arm's: a worn track seen through a noisy, blurred camera, from a fast robot with late frames
  beyond:
    randomization:
      groups: all
      tape_wear: [0.55, 0.7]
      noise: [0.04, 0.07]
      blur: [7, 12]
      motor_speed: [0.72, 0.8]
      symmetric_motors: 1
      camera_latency: [0.16, 0.2]
  official: {on: official, episodes: 12, size: [120, 160]}
  official randomized: {on: official, randomization: all, episodes: 12, size: [120, 160]}

thresholds:
  - {curve: perception.offset_error_cm, below: 2}
  - {curve: control.offset_cm, below: 2.5}
