-- Older clients read these definitions too: DuckDB 2 stores if() in a form that 1.4 cannot call. Use CASE.

create view labels as
select trial_id, tag, verdict, claim, steps, note, author, created_at, withdrawn_at, label_id, trial_key
from stored.labels;

-- The latest label on each tag of a trial, and on its claim (where tag is NULL).
create view stored.standing_labels as
select * from stored.labels
where trial_id is not null and withdrawn_at is null
qualify row_number() over (partition by trial_id, tag order by created_at desc, label_id) = 1;

create view rules as select * from stored.rules;

create view findings as
with claims as (select * from stored.standing_labels where verdict = 'claim'),
-- A changed claim swaps the two tags that rest on it.
reclaimed as (
    select f.*, case
        when c.claim is null or f.tag not in ('false_claim', 'stopped_halfway') then f.tag
        when c.claim = 'claimed' then 'false_claim'
        else 'stopped_halfway'
    end as new_tag, c.claim, c.author
    from stored.findings f left join claims c using (trial_id)
),
found as (
    select trial_id, new_tag as tag, steps, evidence, owner,
        case when new_tag = tag then reason else author || ' changed the claim to ' || claim end as reason,
        case when new_tag = tag then 'rule' else 'human' end as origin
    from reclaimed
),
verdicts as (
    select l.* from stored.standing_labels l left join claims c using (trial_id)
    where l.tag is not null
        and not coalesce(l.tag in ('false_claim', 'stopped_halfway') and c.created_at > l.created_at, false)
)
-- A tag that no rule has is a person's own, and is held against the model.
select trial_id, tag as rule, coalesce(r.family, 'own') as family,
    case when len(v.steps) > 0 then v.steps else coalesce(f.steps, []) end as steps,
    coalesce(case when v.verdict = 'add' and v.note <> '' then v.note end, f.evidence, v.note) as evidence,
    case when v.verdict is null then f.origin else 'human' end as origin,
    coalesce(f.reason, 'added by ' || v.author) as reason,
    case when r.rule is null then 'model' else coalesce(f.owner, r.owner) end as owner, coalesce(r.rank, 0) as rank
from found f full join verdicts v using (trial_id, tag)
left join stored.rules r on r.rule = tag
where v.verdict is distinct from 'reject';

create view tags as
select trial_id, rule as tag, steps, evidence, origin, reason from findings where family in ('tag', 'own');

create view jobs as
select *, n_trials + n_missing as n_planned from (
    select job_id, name, path, (select count(*) from stored.trials t where t.job_id = j.job_id) as n_trials,
        case when job_id in (select job_id from stored.plans) then (
            select coalesce(sum(missing), 0)::bigint from stored.planned_arms p where p.job_id = j.job_id
        ) end as n_missing
    from stored.jobs j
);

create view trials as
with blame as (
    select trial_id, first(owner order by rank desc, owner) filter (owner is not null) as owner,
        bool_or(family in ('tag', 'own')) as tagged,
        bool_or(family = 'audit' and rule <> 'sought_answers') as doubted
    from findings group by trial_id
)
select t.trial_id, t.job_id, j.name as job, role, t.name, t.path, task, agent, model, variant, reward, outcome,
    exception, ended_by, coalesce(c.claim, t.claim) as claim, problem, n_steps, input_tokens, output_tokens,
    cost_usd, duration_s, failure_label, coalesce(step_numbers[-1], nullif(n_steps, 0)) as last_step,
    case when outcome in ('failed', 'errored') then coalesce(b.owner, 'unknown') end as owner,
    case when outcome in ('failed', 'errored') and b.tagged is not true
        then coalesce(t.untagged, 'its tags were rejected')
    end as untagged,
    not_judged, limit_hit, claim_step, claim_quote, last_check, context_window, running, started_at, agent_s,
    time_limit_s, task_checksum, backend, agent_version, setup, t.key,
    outcome = 'passed' and b.doubted is true as doubted
from stored.trials t
join stored.jobs j using (job_id)
left join stored.standing_labels c on c.trial_id = t.trial_id and c.verdict = 'claim'
left join blame b on b.trial_id = t.trial_id;

create view steps as
select trial_id, step, source, kind, message, reasoning, input_tokens, output_tokens,
    feedback, stop, "timestamp", segment, own_id, parent
from stored.steps;

create view calls as
select trial_id, step, position, tool, arguments, command, action, status, exit_code, output from stored.calls;

create view files as select * from stored.files;

create view verifiers as select trial_id, verifier_output as output from stored.trials;

create view tests as select * from stored.tests;

create view pairs as
select f.experiment, t.task, f.condition, f.delay, f.operation, f.fork_step,
    b.trial_id as baseline_id, t.trial_id as treated_id,
    case
        when b.outcome = 'passed' and t.outcome = 'passed' then 'both_passed'
        when b.outcome = 'passed' then 'harmed'
        when t.outcome = 'passed' then 'rescued'
        else 'both_failed'
    end as effect,
    t.job_id, f.fault_step, f.executed, f.fault_invisible,
    u.trial_id as factual_id, u.outcome = 'passed' as factual_passed
from stored.forks f
join stored.trials t using (trial_id)
join stored.trials b on b.harbor_id = f.baseline
left join stored.trials u on u.harbor_id = f.factual
-- An errored branch leaves its pair missing; it is never a harm.
where t.outcome in ('passed', 'failed') and b.outcome in ('passed', 'failed');
