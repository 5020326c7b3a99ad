question: Does dynamics randomization help a lane follower? The controllers of Béres (2021)
seeds: 5
base: {episodes: 2}
arms:
  stack:
  stack-dr:
  enc:
  enc-dr:
  # What randomization lacks: a way to tell which robot this is, and time to prepare for a turn
  enc-dr with memory: {recipe: enc-dr, control.history: both}
  enc-dr with look-ahead: {recipe: enc-dr, perception.labels: both}
  pid:
  pursuit:
  lane:
  # Table 17. The encoders' own controllers are the quickest to train.
  sup-rnd with pursuit: {recipe: sup-rnd, control: {learner: pursuit, sensor: ideal}}
  sup-can with pursuit: {recipe: sup-can, control: {learner: pursuit, sensor: ideal}}
  sup-rnd eyes, stack: {combine: [sup-rnd with pursuit, stack]}
  sup-rnd eyes, stack-dr: {combine: [sup-rnd with pursuit, stack-dr]}
  sup-rnd eyes, enc: {combine: [sup-rnd with pursuit, enc]}
  sup-rnd eyes, enc-dr: {combine: [sup-rnd with pursuit, enc-dr]}
  sup-can eyes, stack: {combine: [sup-can with pursuit, stack]}
  sup-can eyes, stack-dr: {combine: [sup-can with pursuit, stack-dr]}
  sup-can eyes, enc: {combine: [sup-can with pursuit, enc]}
  sup-can eyes, enc-dr: {combine: [sup-can with pursuit, enc-dr]}
baseline: enc

episodes: 200
metrics: [completion_pct, progress_speed_m_s, offset_cm, angle_deg]
conditions:
  nominal: {world: lane}
  randomized: {world: lane, randomization: dynamics}
  official: {on: official, episodes: 12, size: [120, 160]}

published:
  - {source: Table 16, arm: stack, condition: nominal, figures: {completion_pct: 87.9, progress_speed_m_s: 0.43, offset_cm: 3.0, angle_deg: 11.4}}
  - {source: Table 16, arm: stack-dr, condition: nominal, figures: {completion_pct: 76.4, progress_speed_m_s: 0.42, offset_cm: 3.2, angle_deg: 9.7}}
  - {source: Table 16, arm: enc, condition: nominal, figures: {completion_pct: 94.2, progress_speed_m_s: 0.44, offset_cm: 2.9, angle_deg: 7.5}}
  - {source: Table 16, arm: enc-dr, condition: nominal, figures: {completion_pct: 90.4, progress_speed_m_s: 0.44, offset_cm: 2.4, angle_deg: 6.8}}
  - {source: Table 16, arm: stack, condition: randomized, figures: {completion_pct: 71.8, progress_speed_m_s: 0.39, offset_cm: 3.3, angle_deg: 13.6}}
  - {source: Table 16, arm: stack-dr, condition: randomized, figures: {completion_pct: 72.4, progress_speed_m_s: 0.41, offset_cm: 3.1, angle_deg: 10.0}}
  - {source: Table 16, arm: enc, condition: randomized, figures: {completion_pct: 93.8, progress_speed_m_s: 0.42, offset_cm: 3.3, angle_deg: 9.0}}
  - {source: Table 16, arm: enc-dr, condition: randomized, figures: {completion_pct: 86.0, progress_speed_m_s: 0.42, offset_cm: 2.9, angle_deg: 8.8}}
  - {source: Table 16, arm: stack, condition: official, figures: {completion_pct: 98.5, progress_speed_m_s: 0.43, offset_cm: 2.8, angle_deg: 12.7}}
  - {source: Table 16, arm: stack-dr, condition: official, figures: {completion_pct: 96.1, progress_speed_m_s: 0.45, offset_cm: 2.8, angle_deg: 10.5}}
  - {source: Table 16, arm: enc, condition: official, figures: {completion_pct: 98.1, progress_speed_m_s: 0.49, offset_cm: 1.9, angle_deg: 6.3}}
  - {source: Table 16, arm: enc-dr, condition: official, figures: {completion_pct: 99.9, progress_speed_m_s: 0.49, offset_cm: 2.2, angle_deg: 5.2}}
