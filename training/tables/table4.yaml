title: "Table 4: abstractive summarization on MSR"
recipe: ../recipes/paper_msr.yaml
split: test
columns: [sari_paper_keep, sari_paper_add, sari_paper_delete, sari_paper, rouge_l_paper, length_ratio, broken_words]
metrics: [sari_paper, rouge_l_paper, length_ratio, broken_words]
rows:
  AR: {autoregressive: true}
  From Reference: {roll_in: from_reference, curriculum_steps: 0}
  From Input: {after: From Reference, roll_in: from_input, curriculum_steps: 0}
  Editing: {after: From Reference, roll_in: editing, curriculum_steps: 0}
  EditCL: {after: From Reference, roll_in: editing}
