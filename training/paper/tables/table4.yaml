title: "Table 4: abstractive summarization on MSR"
recipe: ../../recipes/paper_msr.yaml
split: test
columns: [sari_paper, paper, sari_paper_keep, sari_paper_add, sari_paper_delete, rouge_l_paper, length_ratio,
          broken_words, actions, updates, untuned]
metrics: [sari_paper, rouge_l_paper, length_ratio, broken_words]
paper: {AR: 26.8, From Reference: 37.3, From Input: 36.8, Editing: 40.6, EditCL: 41.4}
claims: # The first beats the second.
  - [Editing, From Reference]
  - [Editing, From Input]
  - [EditCL, Editing]
  - [EditCL, AR]
rows:
  AR: {autoregressive: true}
  From Reference: {roll_in: from_reference, curriculum_steps: 0}
  From Input: {after: From Reference, roll_in: from_input, curriculum_steps: 0}
  Editing: {after: From Reference, roll_in: editing, curriculum_steps: 0}
  EditCL: {after: From Reference, roll_in: editing}
