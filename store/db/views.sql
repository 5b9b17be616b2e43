-- Older clients read these definitions too: DuckDB 2 stores if() in a form that 1.4 cannot call. Use CASE.
-- A union of three is read back from the file in another form, and the store would seem out of date. Nest it.

create view labels as
select trial_id, tag, verdict, claim, steps, note, author, created_at, withdrawn_at, label_id, trial_key
from stored.labels;

-- The latest label on each tag of a trial, and on its claim (where tag is NULL).
create view stored.standing_labels as
select * from stored.labels
where trial_id is not null and withdrawn_at is null
qualify row_number() over (partition by trial_id, tag order by created_at desc, label_id) = 1;

create view rules as select * from stored.rules;

create view answers as
select trial_id, rule, found, steps, evidence, reason, owner, made_by
from stored.answers a left join (select rule, version as now from stored.own_tags) using (rule)
where a.version is null or a.version = now;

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
    union all
    select trial_id, rule, steps, evidence, owner, reason, 'rule' from answers where found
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
    case when r.rule is null then 'model' else coalesce(f.owner, r.owner) end as owner, coalesce(r.rank, 0) as rank,
    -- The higher, the more a finding tells: a broken environment, causes, own tags, the seven, the audit.
    case when tag = 'environment' then 4000 when r.family = 'cause' then 3000 + r.rank
        when r.family = 'tag' then 1000 when r.family = 'audit' then r.rank else 2000
    end as weight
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
    cost_usd, duration_s, failure_label,
    case when outcome in ('failed', 'errored') then coalesce(b.owner, 'unknown') end as owner,
    case when outcome in ('failed', 'errored') and b.tagged is not true
        then coalesce(t.untagged, 'its tags were rejected')
    end as untagged,
    not_judged, limit_hit, claim_step, claim_quote, last_check, context_window, running, started_at, agent_s,
    time_limit_s, task_checksum, backend, agent_version, setup, t.key,
    outcome = 'passed' and b.doubted is true as doubted,
    coalesce(step_numbers[-1], nullif(n_steps, 0)) as last_step
from stored.trials t
join stored.jobs j using (job_id)
left join stored.standing_labels c on c.trial_id = t.trial_id and c.verdict = 'claim'
left join blame b on b.trial_id = t.trial_id;

-- Where a failure first did otherwise than a passing attempt that began with the same call.
create view stored.divergences as
with passes as (
    select task, task_checksum, agent, min(trial_id) as pass_id from stored.trials
    where outcome = 'passed' and role = 'attempt' group by all
),
steps as (
    select t.trial_id, pass_id, unnest(coalesce(t.step_numbers, range(1, t.n_steps + 1))) as step,
        unnest(t.call_hashes) as own, unnest(p.call_hashes) as other
    from stored.trials t
    join passes a on a.task = t.task and a.task_checksum is not distinct from t.task_checksum
        and a.agent is not distinct from t.agent
    join stored.trials p on p.trial_id = pass_id
    where t.outcome in ('failed', 'errored')
)
select trial_id, pass_id, min(step) filter (own is distinct from other) as parts_at
from steps group by all having parts_at > min(step) filter (own is not null);

create view suspects as
with candidates as (
    -- The lower the tier, the stronger the clue.
    from (
        select trial_id, 0 as tier, 0 as position, unnest(steps) as step, reason, false as guess
        from findings where rule = 'broke_it'
        union all
        select trial_id, 1, 0, unnest(steps), author || ' marked “' || title || '” here', false
        from stored.standing_labels join stored.rules on rule = tag
        where family = 'cause' and verdict <> 'reject'
            and trial_id in (select trial_id from stored.trials where outcome <> 'passed')
    )
    union all from (
        select c.trial_id, case when guess then 4 else 2 end, position, step, reason, guess
        from stored.clues c left join stored.standing_labels l on l.trial_id = c.trial_id and l.tag = c.rule
        where l.verdict is null or (l.verdict <> 'reject' and len(l.steps) = 0)
        union all
        select trial_id, 3, 0, parts_at, 'trial ' || pass_id || ' passed, and made the same calls until here', false
        from stored.divergences
    )
),
strongest as (
    select * from candidates qualify row_number() over (partition by trial_id, step order by tier, position, reason) = 1
)
select trial_id, row_number() over (partition by trial_id order by tier, position, step) as rank, step,
    case when guess then 'a guess: ' || reason else reason end as reason, guess
from strongest qualify rank <= 3;

create view steps as
select trial_id, step, source, kind, message, reasoning, input_tokens, output_tokens,
    feedback, stop, "timestamp", segment, own_id, parent
from stored.steps;

create view step_usage as
select trial_id, step, source, kind, program, model_s, command_s, wait_s, idle_s, unknown_s, estimated,
    input_tokens, output_tokens, cost_usd
from stored.steps left join stored.times using (trial_id, step);

-- Where no step is timed, all of the agent's time is unknown.
create view trial_times as
select trial_id, model_s, command_s, wait_s, idle_s, coalesce(unknown_s, agent_s, duration_s) as unknown_s, estimated
from stored.trials left join (
    select trial_id, sum(model_s) as model_s, sum(command_s) as command_s, sum(wait_s) as wait_s,
        sum(idle_s) as idle_s, sum(unknown_s) as unknown_s, bool_or(estimated) as estimated
    from stored.times group by trial_id
) using (trial_id);

create view calls as
select trial_id, step, position, tool, arguments, command, action, status, exit_code, output from stored.calls;

create view files as select * from stored.files;

create view verifiers as select trial_id, verifier_output as output from stored.trials;

create view tests as select * from stored.tests;

create view replays as
select trial_id, status, regraded, broke_at, no_return_at, passed_from, wasted_steps, wasted_tokens, wasted_s,
    difference.step as differs_at, difference.text as difference, skipped as left_out,
    last_only, network, backend, task_checksum, other_task
from stored.replays;

create view verdicts as
select trial_id, grade.step, grade.reward, grade.passed, grade.steady, grade.solvable, grade.problem
from (select trial_id, unnest(grades) as grade from stored.replays);

create view verdict_tests as
select trial_id, step, test.name, test.status, test.message from (
    select trial_id, grade.step, unnest(grade.tests) as test
    from (select trial_id, unnest(grades) as grade from stored.replays)
);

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

-- All that trials can have in common. A finding that blames the harness or the environment goes by its reason,
-- if that opens with a plain phrase, since each reason has its own cure.
create view symptoms as
select trial_id, f.family as kind,
    coalesce(
        case when f.owner <> 'model' and origin = 'rule'
            then nullif(regexp_extract(reason, '^([A-Za-z ''-]+)(:|\.$)', 1), '')
        end, r.title, rule
    ) as title,
    rule, f.owner, steps[1] as step, evidence, reason
from findings f left join stored.rules r using (rule) where f.family <> 'audit'
union all from (
select trial_id, source, coalesce(merged, pattern) as title, null, null, min(step), arg_min(text, coalesce(step, 0)), null
from stored.messages left join stored.merges using (source, pattern) group by trial_id, source, title
union all from (
select trial_id, 'test', regexp_replace(s.name, '^[^:]*::', '') || ' fails' || coalesce(' in ' || task, '') as title,
    null, null, null, min(s.message[:300]), null
from stored.tests s join stored.trials using (trial_id) where status in ('failed', 'error') group by trial_id, title
union all
select trial_id, 'exception', exception, null, null, null, '', null
from stored.trials where outcome = 'errored' and exception is not null
));

-- Of all attempts, or of those whose ids are listed in the variable `selected`.
create view failure_groups as
with chosen as (
    select trial_id, task, n_steps, outcome <> 'passed' as failed,
        avg((outcome = 'passed')::integer) over (partition by agent, model) as pass_rate
    from stored.trials
    where role = 'attempt' and outcome <> 'unknown'
        and (getvariable('selected') is null or trial_id in (select unnest(getvariable('selected')::integer[])))
),
seen as (
    select hash(kind, title, rule) as id, * from symptoms join chosen using (trial_id)
),
sizes as (
    select id, kind, title, rule, case when min(owner) = max(owner) then min(owner) end as owner,
        count(*) filter (failed) as failures, count(*) filter (not failed) as passes,
        sum(pass_rate) as usual_passes
    from seen group by all having failures > 0 or kind = 'cause'
),
-- A failure is counted once: under its highest-ranked cause; else under the commonest thing that it shares with
-- other failures; else under its tag. A thing explains nothing unless the runs that show it pass at most half
-- as often as their agents usually do.
ranked as (
    select id, kind, s.title, rule, s.owner, failures,
        case when r.rule is null or list_contains(r.judges, 'passed') then passes end as passes,
        case when s.passes <= usual_passes / 2 then case
            when kind = 'cause' or s.owner <> 'model' or (kind = 'own' and s.owner is not null) then 1
            when kind = 'tag' then 3
            when kind = 'exception' then 4
            when failures > 1 + (kind = 'tool')::integer then 2
        end end as tier,
        row_number() over (
            order by tier, case when tier <> 2 then coalesce(r.rank, 0) end desc, failures desc, kind desc, s.title, id
        ) as strength
    from sizes s left join stored.rules r using (rule)
),
counted as (
    select trial_id, arg_min(id, strength) as best from seen join ranked using (id)
    where failed and tier is not null group by all
),
members as (
    select seen.*, coalesce(id = best, false) as explained from seen left join counted using (trial_id)
),
groups as (
    -- The example is a short run that has a step to open.
    select id, count(*) filter (explained) as explains,
        arg_min({'id': trial_id, 'step': step, 'evidence': evidence, 'reason': reason},
            (not explained, not failed, step is null, n_steps < 3, n_steps, trial_id)) as example,
        list(trial_id) filter (explained) as own_ids, list(trial_id) as all_ids,
        list(distinct task) filter (explained and task is not null) as own_tasks,
        list(distinct task) filter (task is not null) as all_tasks
    from members group by id
)
select row_number() over (
        order by explains desc, case when explains > 0 then tier else (kind = 'tool')::integer end,
            failures desc, strength
    ) as place,
    kind, title, rule, owner, explains, failures, passes,
    list_sort(coalesce(case when explains > 0 then own_tasks else all_tasks end, [])) as tasks,
    example.id as example, example.step as step, example.evidence as evidence, example.reason as reason,
    list_sort(coalesce(own_ids, all_ids)) as trial_ids
from ranked join groups using (id);
