question: Which learner makes most of 131,072 steps in the lane world? Figure 25 of Béres (2021)
seeds: 5
base:
  recipe: enc
  episodes: 2
  control: {steps: 131072, envs: 32, rollout: 128}
arms:
  ppo: {control: {batch: 256, epochs: 10}}
  ppo-discrete: {control: {learner: ppo-discrete, batch: 256, epochs: 10}}
  ppo-recurrent: {control.learner: ppo-recurrent}
  a2c: {control.learner: a2c}
  sac: {control.learner: sac}
  td3: {control.learner: td3}
  dqn: {control.learner: dqn}

episodes: 100
conditions:
  nominal: {randomization: none}
  randomized: {randomization: dynamics}
thresholds: {curve: control.test_completion_pct, above: 70}
