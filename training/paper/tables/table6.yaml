title: "Table 6: difficulty criteria, on the dev set"
like: table3.yaml
split: dev
columns: [sari_paper, pcc, ari_accuracy, length_ratio, correlation]
rows:
  Random: {after: From Reference, roll_in: editing, difficulty: random}
  Length Ratio: {after: From Reference, roll_in: editing, difficulty: length_ratio}
  Grade Difference: {after: From Reference, roll_in: editing, difficulty: grade_difference}
  From Input with curriculum: {after: From Reference, roll_in: from_input}
show: [Random, Length Ratio, Grade Difference, From Input with curriculum, Editing, EditCL]
