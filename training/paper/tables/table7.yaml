title: "Table 7: controllable simplification on Newsela's dev set"
like: table3.yaml
split: dev
