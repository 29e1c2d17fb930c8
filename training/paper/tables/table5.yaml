title: "Table 5: ROUGE-L on MSR, cased and lower-cased"
like: table4.yaml
columns: [rouge_l_paper_precision, rouge_l_paper_recall, rouge_l_paper, paper, length_ratio]
paper: {EditCL: 63.8, "EditCL, lower-cased": 66.1}
claims: []
metrics: [rouge_l_paper, length_ratio]
show: [EditCL]
lower_cased_too: true
