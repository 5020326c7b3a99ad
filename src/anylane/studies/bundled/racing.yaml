question: Do random colours help or hinder DQN in CarRacing? Stage one of Bayram (2023)
seeds: 3
base: {episodes: 2}
arms:
  racing-dqn:
  racing-dqn-dr:
  # In grey, the road and the grass are within 20 levels in about a quarter of the draws.
  racing-dqn-dr in colour: {recipe: racing-dqn-dr, perception.method: colour}
baseline: racing-dqn

episodes: 50
metrics: [score, tiles_pct]
conditions:
  default colours: {randomization: none}
  random colours: {randomization: gymnasium}
  official: {on: official, episodes: 10}
thresholds: {curve: control.episode_score, above: 700}

# Ten episodes of one seed, in CarRacing-v2
published:
  - {source: Table 1, arm: racing-dqn, condition: official, figures: {score: 839, score_deviation: 121}}
  - {source: Table 1, arm: racing-dqn-dr, condition: official, figures: {score: 786, score_deviation: 134}}
