with metrics as (
    select
        *,
        split_part(metric, '_', 1) as kind
    from {{ ref('stg_metrics') }}
)

select
    evaluation_id,
    benchmark,
    model_version,
    is_latest,
    dimension,
    slice,
    subject as field,
    kind,
    max(count) filter (metric = kind || '_coverage') as labels,
    max(value) filter (metric = kind || '_coverage') as coverage,
    max(value) filter (metric = kind || '_precision') as stated_precision,
    max(value) filter (metric = kind || '_constant') as constant,
    max(value) filter (metric = kind || '_constant_of_all') as constant_of_all
from metrics
where kind in ('fine', 'coarse', 'names')
group by all
