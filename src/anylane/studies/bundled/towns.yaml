question: Does dynamics randomization make DQN a steadier driver in other towns? Stage two of Bayram (2023)
seeds: 3
base: {town: Town03, episodes: 2}
arms:
  none: town-dqn
  thesis: town-dqn-dr
  physical: {recipe: town-dqn, randomization: dynamics}
baseline: none

# The reward and the lane limit are nominal in all of them.
episodes: 50
conditions:
  Town03: {map: Town03}
  Town04: {map: Town04}
  Town05: {map: Town05}
  light traffic: {map: Town03, randomization: traffic_density=0.3}
  heavy traffic: {map: Town03, randomization: traffic_density=2}
  sluggish car: {map: Town03, randomization: {mass: 1.3, power: 0.7, steering_ratio: 0.8, action_delay: 0.2}}
  lively car: {map: Town03, randomization: {mass: 0.8, power: 1.3, steering_ratio: 1.25, steering_lag: 0.05}}
