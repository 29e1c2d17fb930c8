# For run_table.py's --decoding. Chosen on the dev sets, for a model that was trained for longer with Editing.
model_settings:
  decoding:
    compress: {usual_ratio: 0.76, ratio_weight: 20, copy_weight: 0.4, join_weight: 2, consensus: 1,
               deletion_bias: -0.1, insertion_bias: 1.2, min_confidence: 0.4}
    simplify: {usual_ratio: 0.75, ratio_weight: 20, join_weight: 2, consensus: 2,
               deletion_bias: 0.75, insertion_bias: 2.8, min_confidence: 0.25, grade_weight: 1.2}
