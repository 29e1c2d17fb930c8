title: "Table 4: abstractive summarization on MSR"
recipe: ../../recipes/paper_msr.yaml
split: test
columns: [sari_paper_keep, sari_paper_add, sari_paper_delete, sari_paper, rouge_l_paper, length_ratio, broken_words]
metrics: [sari_paper, rouge_l_paper, length_ratio, broken_words]
rows:
  AR: {autoregressive: true}
  # The noise is the paper's under any preset, since it makes all the edits that this policy learns.
  From Reference: {roll_in: from_reference, curriculum_steps: 0, drop_probability: 0.5, max_drop: 1, shuffle_probability: 0.5}
  From Input: {after: From Reference, roll_in: from_input, curriculum_steps: 0}
  Editing: {after: From Reference, roll_in: editing, curriculum_steps: 0}
  EditCL: {after: From Reference, roll_in: editing}
