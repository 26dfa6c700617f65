select
    evaluation_id,
    benchmark,
    model_version,
    is_latest,
    field_group,
    max(encoder) as encoder,
    count(score) as fields,
    avg(score) as score,
    avg(best_constant) as best_constant,
    avg(shuffled) as shuffled
from {{ ref('scores_by_field') }}
group by all
