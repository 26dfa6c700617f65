models:
  - name: scores_by_field
    description: One row an evaluation and field. Null counts as a miss.
    data_tests:
      - has_one_row_per: {name: scores_by_field_has_its_grain, arguments: {columns: [evaluation_id, field]}}
    columns:
      - &evaluation_id
        name: evaluation_id
        data_type: varchar
        description: The evaluation. Ids sort by time.
      - &benchmark
        name: benchmark
        data_type: varchar
        description: The benchmark's key.
      - &model_version
        name: model_version
        data_type: varchar
        description: A hash of the models and settings; `evaluations` lists them.
      - &is_latest
        name: is_latest
        data_type: boolean
        description: This is the benchmark's newest evaluation.
      - &field
        name: field
        data_type: varchar
        description: One of the 15 fields.
      - &field_group
        name: field_group
        data_type: varchar
        description: The field's group.
      - &encoder
        name: encoder
        data_type: varchar
        description: Open-Eval's encoder, where the score rests on it.
      - name: labels
        data_type: bigint
        description: The reference labels that were scored.
      - name: score
        data_type: double
        description: Exact match for gender and age; else the cosine.
        data_tests: [is_share]
      - name: score_std
        data_type: double
        description: Over the runs; null for one run.
      - &best_constant
        name: best_constant
        data_type: double
        description: What the best single answer scores.
      - &shuffled
        name: shuffled
        data_type: double
        description: What shuffled predictions score.
      - name: coverage
        data_type: double
        description: The share of predictions that are not null.
      - name: accuracy
        data_type: double
        description: By class, where the reference has classes.
      - name: mean_recall
        data_type: double
        description: The mean over the reference's classes.

  - name: scores_by_group
    description: One row an evaluation and group of fields, which weigh equally.
    data_tests:
      - has_one_row_per: {name: scores_by_group_has_its_grain, arguments: {columns: [evaluation_id, field_group]}}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - *field_group
      - *encoder
      - name: fields
        data_type: bigint
        description: The fields that were scored.
      - name: score
        data_type: double
        description: The mean of the fields' scores.
      - *best_constant
      - *shuffled

  - name: scores_by_source
    description: One row an evaluation, data set and metric, of timelines and fields alike.
    data_tests:
      - has_one_row_per:
          name: scores_by_source_has_its_grain
          arguments: {columns: [evaluation_id, source, subject, metric]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - &source
        name: source
        data_type: varchar
        description: The data set or kind of source.
      - &subject
        name: subject
        data_type: varchar
        description: A field, `average`, `timeline`, `draft` or `export`.
      - &metric
        name: metric
        data_type: varchar
        description: The metric's name.
      - *encoder
      - &value
        name: value
        data_type: double
        description: A fraction, or a count of `clips`; the runs' mean.
      - name: std
        data_type: double
        description: Over the runs; null for one run.
      - name: count
        data_type: bigint
        description: The recordings, labels or fields that it rests on.

  - name: scores_by_model_version
    description: One row a benchmark, model version and metric, from that version's newest evaluation.
    data_tests:
      - has_one_row_per:
          name: scores_by_model_version_has_its_grain
          arguments: {columns: [evaluation_id, subject, metric]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - name: system
        data_type: varchar
        description: The profile, or another system's folder.
      - name: evaluated_at
        data_type: timestamp
        description: In UTC.
      - *subject
      - *metric
      - *encoder
      - *value
      - name: previous_version
        data_type: varchar
        description: The version scored before it, in a way that compares.
      - name: change
        data_type: double
        description: Its value less that version's.

  - name: ablations
    description: One row an evaluation, ablation and metric.
    data_tests:
      - has_one_row_per:
          name: ablations_has_its_grain
          arguments: {columns: [evaluation_id, ablation, subject, metric]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - name: ablation
        data_type: varchar
        description: What was turned off.
        data_tests: [{accepted_values: {arguments: {values: [no_review, no_priors, no_context]}}}]
      - *subject
      - *metric
      - *encoder
      - name: whole_system
        data_type: double
        description: The value with everything on.
      - name: ablated
        data_type: double
        description: The value without that part.
      - name: difference
        data_type: double
        description: Negative where the part helps.
      - name: low
        data_type: double
        description: The lower end of the 95% bootstrap interval.
      - name: high
        data_type: double
        description: Its upper end.
      - name: is_significant
        data_type: boolean
        description: The interval does not hold zero.

  - name: review_activity
    description: One row an evaluation, field, rule and outcome of review.
    data_tests:
      - has_one_row_per:
          name: review_activity_has_its_grain
          arguments: {columns: [evaluation_id, field, rule, outcome]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - *field
      - name: rule
        data_type: varchar
        description: The check that first objected, or `none`.
      - name: outcome
        data_type: varchar
        description: "`accepted`, `upheld`, `revised`, `disputed` or `unreviewed`."
      - &labels
        name: labels
        data_type: bigint
        description: The number of labels, summed over the runs.
      - name: share
        data_type: double
        description: Of the field's labels.

  - name: label_distributions
    description: One row an evaluation, data set, language, field and predicted class.
    data_tests:
      - has_one_row_per:
          name: label_distributions_has_its_grain
          arguments: {columns: [evaluation_id, source, language, field, label_class]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - *source
      - name: language
        data_type: varchar
        description: The spoken language.
      - *field
      - name: label_class
        data_type: varchar
        description: The class; `unknown` for null, `prose` for words alone.
      - *labels
      - name: share
        data_type: double
        description: Of the field's labels in that data set and language.

  - name: null_rates
    description: One row an evaluation, data set and field.
    data_tests:
      - has_one_row_per:
          name: null_rates_has_its_grain
          arguments: {columns: [evaluation_id, source, field]}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - *source
      - *field
      - *labels
      - name: null_rate
        data_type: double
        description: The share of labels that are unknown.
        data_tests: [is_share]

  - name: precision_by_field
    description: One row an evaluation, slice, field and kind of answer. Null is no miss here.
    data_tests:
      - has_one_row_per: {name: precision_by_field_has_its_grain, arguments: {columns: [evaluation_id, dimension, slice, field, kind]}}
    columns:
      - *evaluation_id
      - *benchmark
      - *model_version
      - *is_latest
      - name: dimension
        data_type: varchar
        description: What the benchmark is sliced by, or `all`.
      - name: slice
        data_type: varchar
        description: One value of the dimension, or `all`.
      - *field
      - name: kind
        data_type: varchar
        description: The answers that are scored, `fine`, `coarse` or a list's `names`.
      - name: labels
        data_type: bigint
        description: The reference labels that can judge such an answer.
      - name: coverage
        data_type: double
        description: The share of them that got one.
      - name: stated_precision
        data_type: double
        description: The share of those answers that are true; null if there are none.
        data_tests: [is_share]
      - name: constant
        data_type: double
        description: The precision of the best single answer on the labels answered.
      - name: constant_of_all
        data_type: double
        description: The same on all the labels.

unit_tests:
  - name: a_change_is_never_taken_across_encoders
    model: scores_by_model_version
    given:
      - input: ref('stg_metrics')
        format: csv
        rows: |
          evaluation_id,benchmark,model_version,yardstick,encoder,encoder_revision,dimension,subject,metric,value
          1,b,old,y,mini,r1,all,tone,score,0.5
          2,b,other,y,qwen,r2,all,tone,score,0.875
          3,b,new,y,mini,r1,all,tone,score,0.75
    expect:
      rows:
        - {model_version: old, previous_version: null, change: null}
        - {model_version: other, previous_version: null, change: null}
        - {model_version: new, previous_version: old, change: 0.25}
