question: Which way of learning to see transfers best? The variants of Béres (2021)
seeds: 3
arms:
  e2e:
  e2e-rnd:
  sup:
  sup-rnd:
  sup-can:
  sup-seg:
  vae:
  vae-rnd:
  vae-can:
  vae-seg:
  vae-real: {recipe: vae-real, real: $real}
  dvae-can:
  dvae-seg:
  dvae-aug:
  # Table 15
  sup-rnd eyes, sup-can control: {combine: [sup-rnd, sup-can]}
  sup-can eyes, sup-rnd control: {combine: [sup-can, sup-rnd]}
  # Wheel encoders in place of stacked observations
  sup-rnd encoders: {recipe: sup-rnd, control.history: encoders}
  vae-can encoders: {recipe: vae-can, control.history: encoders}
baseline: sup-rnd

episodes: 32
metrics: [completion_pct, progress_speed_m_s, offset_cm, angle_deg]
conditions:
  nominal: {randomization: none}
  randomized: {randomization: visual}
  # Table 14: only the robot's LEDs for light, and a fifth more speed
  night: {randomization: {groups: visual, light_brightness: [0.03, 0.1], led_brightness: [0.6, 2]}}
  faster: {randomization: {groups: visual, motor_speed: 0.72}}
  official: {on: official, episodes: 12, size: [120, 160]}
  official randomized: {on: official, randomization: all, episodes: 12, size: [120, 160]}

# He trained and tested in the official simulator.
published:
  - {source: Table 11, arm: e2e, condition: nominal, figures: {completion_pct: 30.0, progress_speed_m_s: 0.40, offset_cm: 3.9, angle_deg: 11.5}}
  - {source: Table 11, arm: e2e-rnd, condition: nominal, figures: {completion_pct: 29.3, progress_speed_m_s: 0.35, offset_cm: 3.2, angle_deg: 12.9}}
  - {source: Table 11, arm: sup, condition: nominal, figures: {completion_pct: 88.6, progress_speed_m_s: 0.47, offset_cm: 2.5, angle_deg: 6.0}}
  - {source: Table 11, arm: sup-rnd, condition: nominal, figures: {completion_pct: 39.2, progress_speed_m_s: 0.44, offset_cm: 3.4, angle_deg: 9.0}}
  - {source: Table 11, arm: sup-can, condition: nominal, figures: {completion_pct: 90.8, progress_speed_m_s: 0.48, offset_cm: 2.0, angle_deg: 6.6}}
  - {source: Table 11, arm: sup-seg, condition: nominal, figures: {completion_pct: 52.1, progress_speed_m_s: 0.47, offset_cm: 2.0, angle_deg: 6.8}}
  - {source: Table 11, arm: vae, condition: nominal, figures: {completion_pct: 54.4, progress_speed_m_s: 0.48, offset_cm: 2.5, angle_deg: 6.4}}
  - {source: Table 11, arm: vae-rnd, condition: nominal, figures: {completion_pct: 52.9, progress_speed_m_s: 0.46, offset_cm: 2.4, angle_deg: 8.7}}
  - {source: Table 11, arm: vae-can, condition: nominal, figures: {completion_pct: 83.4, progress_speed_m_s: 0.51, offset_cm: 2.5, angle_deg: 7.8}}
  - {source: Table 11, arm: vae-seg, condition: nominal, figures: {completion_pct: 45.1, progress_speed_m_s: 0.47, offset_cm: 2.6, angle_deg: 8.1}}
  - {source: Table 11, arm: vae-real, condition: nominal, figures: {completion_pct: 73.9, progress_speed_m_s: 0.47, offset_cm: 2.8, angle_deg: 7.6}}
  - {source: Table 11, arm: dvae-can, condition: nominal, figures: {completion_pct: 14.0, progress_speed_m_s: 0.32, offset_cm: 3.4, angle_deg: 15.4}}
  - {source: Table 11, arm: dvae-seg, condition: nominal, figures: {completion_pct: 30.7, progress_speed_m_s: 0.43, offset_cm: 3.5, angle_deg: 10.0}}
  - {source: Table 12, arm: e2e, condition: randomized, figures: {completion_pct: 23.0, progress_speed_m_s: 0.42, offset_cm: 3.8, angle_deg: 10.1}}
  - {source: Table 12, arm: e2e-rnd, condition: randomized, figures: {completion_pct: 27.0, progress_speed_m_s: 0.38, offset_cm: 3.3, angle_deg: 12.4}}
  - {source: Table 12, arm: sup, condition: randomized, figures: {completion_pct: 12.5, progress_speed_m_s: 0.28, offset_cm: 4.0, angle_deg: 17.8}}
  - {source: Table 12, arm: sup-rnd, condition: randomized, figures: {completion_pct: 79.9, progress_speed_m_s: 0.47, offset_cm: 2.8, angle_deg: 7.3}}
  - {source: Table 12, arm: sup-can, condition: randomized, figures: {completion_pct: 84.0, progress_speed_m_s: 0.48, offset_cm: 2.0, angle_deg: 6.6}}
  - {source: Table 12, arm: sup-seg, condition: randomized, figures: {completion_pct: 89.4, progress_speed_m_s: 0.50, offset_cm: 1.7, angle_deg: 4.5}}
  - {source: Table 12, arm: vae, condition: randomized, figures: {completion_pct: 18.2, progress_speed_m_s: 0.41, offset_cm: 3.9, angle_deg: 11.0}}
  - {source: Table 12, arm: vae-rnd, condition: randomized, figures: {completion_pct: 82.7, progress_speed_m_s: 0.49, offset_cm: 2.9, angle_deg: 6.9}}
  - {source: Table 12, arm: vae-can, condition: randomized, figures: {completion_pct: 82.3, progress_speed_m_s: 0.50, offset_cm: 2.5, angle_deg: 7.7}}
  - {source: Table 12, arm: vae-seg, condition: randomized, figures: {completion_pct: 86.9, progress_speed_m_s: 0.49, offset_cm: 2.7, angle_deg: 7.2}}
  - {source: Table 12, arm: vae-real, condition: randomized, figures: {completion_pct: 88.1, progress_speed_m_s: 0.50, offset_cm: 2.5, angle_deg: 6.0}}
  - {source: Table 12, arm: dvae-can, condition: randomized, figures: {completion_pct: 91.3, progress_speed_m_s: 0.50, offset_cm: 2.9, angle_deg: 6.8}}
  - {source: Table 12, arm: dvae-seg, condition: randomized, figures: {completion_pct: 60.9, progress_speed_m_s: 0.50, offset_cm: 3.1, angle_deg: 6.7}}
