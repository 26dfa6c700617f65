{{ config(meta={'dagster': {'ref': {'name': 'scores_by_field'}}}) }}

-- The scores were computed in Python; here they are worked out again from the labels.
with recomputed as (
    select
        evaluation_id,
        field,
        avg(score) filter (reference_class is distinct from 'adult') as score
    from {{ source('catalog', 'label_scores') }}
    where variant = 'full'
    group by all
)

select evaluation_id, field
from {{ ref('scores_by_field') }} as reported
left join recomputed using (evaluation_id, field)
where
    (recomputed.score is null) != (reported.score is null)
    or abs(reported.score - recomputed.score) > 1e-6
