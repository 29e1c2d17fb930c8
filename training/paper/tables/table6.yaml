title: "Table 6: difficulty criteria"
like: table3.yaml
split: dev
columns: [sari_paper, paper, pcc, ari_accuracy, length_ratio, correlation, actions, updates, untuned]
paper: {Random: 40.7, Length Ratio: 41.0, Grade Difference: 40.7, From Input with curriculum: 40.1, Editing: 41.2,
        EditCL: 42.0}
claims: # The first beats the second.
  - [EditCL, Editing]
  - [EditCL, Random]
  - [EditCL, Length Ratio]
  - [EditCL, Grade Difference]
  - [EditCL, From Input with curriculum]
rows:
  Random: {after: From Reference, roll_in: editing, difficulty: random}
  Length Ratio: {after: From Reference, roll_in: editing, difficulty: length_ratio}
  Grade Difference: {after: From Reference, roll_in: editing, difficulty: grade_difference}
  From Input with curriculum: {after: From Reference, roll_in: from_input}
show: [Random, Length Ratio, Grade Difference, From Input with curriculum, Editing, EditCL]
