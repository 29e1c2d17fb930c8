title: "Figure 4: training on a share of the pairs, on the dev set"
like: table3.yaml
split: dev
columns: [sari_paper, pcc, ari_accuracy, length_ratio, updates]
paper: {}
claims: # The first beats the second.
  - [Easiest 3%, Random 3%]
  - [Easiest 13%, Random 13%]
  - [Easiest 40%, Random 40%]
rows:
  Random 3%: {after: From Reference, difficulty: random, final_competence: 0.03, curriculum_steps: 0}
  Random 13%: {after: From Reference, difficulty: random, final_competence: 0.13, curriculum_steps: 0}
  Random 40%: {after: From Reference, difficulty: random, final_competence: 0.4, curriculum_steps: 0}
  Easiest 3%: {after: From Reference, final_competence: 0.03}
  Easiest 13%: {after: From Reference, final_competence: 0.13}
  Easiest 40%: {after: From Reference, final_competence: 0.4}
show: [Random 3%, Random 13%, Random 40%, Editing, Easiest 3%, Easiest 13%, Easiest 40%, EditCL]
