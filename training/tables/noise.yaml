title: "The noise of the Editing roll-in, on MSR's dev set"
like: table4.yaml
split: dev
rows:
  No noise: {after: From Reference, curriculum_steps: 0, drop_probability: 0, shuffle_probability: 0}
  Heavy noise: {after: From Reference, curriculum_steps: 0, drop_probability: 0.5, max_drop: 1, shuffle_probability: 0.5}
show: [No noise, Heavy noise, EditCL, Editing]
