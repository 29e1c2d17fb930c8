title: "Table 3: controllable simplification on Newsela"
recipe: ../../recipes/paper_newsela.yaml
split: test
columns: [sari_paper, paper, sari_paper_keep, sari_paper_add, sari_paper_delete, pcc, ari_accuracy, length_ratio,
          broken_words, actions, updates, untuned]
metrics: [sari_paper, pcc, ari_accuracy, length_ratio, broken_words]
paper: {AR: 38.0, From Reference: 37.9, From Input: 39.8, Editing: 41.0, EditCL: 41.7}
claims: # The first beats the second.
  - [From Input, From Reference]
  - [Editing, From Input]
  - [EditCL, Editing]
  - [EditCL, AR]
rows:
  AR: {autoregressive: true}
  From Reference: {roll_in: from_reference, curriculum_steps: 0}
  From Input: {after: From Reference, roll_in: from_input, curriculum_steps: 0}
  Editing: {after: From Reference, roll_in: editing, curriculum_steps: 0}
  EditCL: {after: From Reference, roll_in: editing}
