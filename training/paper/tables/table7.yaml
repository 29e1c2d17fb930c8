title: "Table 7: controllable simplification on Newsela's dev set"
like: table3.yaml
split: dev
paper: {AR: 38.4, From Reference: 37.4, From Input: 40.2, Editing: 41.2, EditCL: 42.0}
