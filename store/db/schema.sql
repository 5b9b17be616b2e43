-- Tables live in the schema `stored` and may change with the format version. The views are the promise.
-- A new column must be nullable or have a default, which older stores then get: see migrations.py.
create schema stored;

create table stored.format (version integer not null);

-- Ids are never used twice, so that one noted down never comes to mean another trial.
create table stored.counters (
    last_trial_id integer default 0,
    last_job_id integer default 0,
    last_revision bigint default 0,
    grouped_at bigint default 0  -- The revision up to which groups.py has seen the trials.
);

-- The settings that were last found beside the store. One row or none.
create table stored.settings (json text not null);

create table stored.jobs (job_id integer not null, key text, name text not null, path text not null);

-- What jobs set out to run, as their files say it: see the record Share.
create table stored.plans (
    job_id integer not null,
    trials bigint not null,
    variant text,
    agent text,
    model text,
    part text not null,
    harbor_mean double
);

-- The plans again, under the names that the trials bear.
create table stored.planned_arms (
    job_id integer not null,
    variant text,
    agent text,
    model text,
    missing bigint not null,
    harbor_mean double
);

-- Role, variant, agent, model and task: as a trial's own files give them, and as its job completes them.
create table stored.placed (job_id integer not null, trial_id integer not null, own text[], given text[]);

-- Every place at which a trial was found, with the state of its files when it was read.
create table stored.sources (path text not null, stamp text not null, trial_id integer not null);

create table stored.trials (
    trial_id integer not null,
    job_id integer not null,
    key text not null,
    former_key text,
    harbor_id text,
    digest text,
    former_digests text[],  -- Those that it had while it grew, before it had an id.
    opening text,
    size bigint,  -- Of the files that it was read from, if they held all of it.
    revision bigint not null,  -- Rises at every write, so that a live screen can ask what changed.
    rules_version text not null,
    oracle_failed boolean not null,
    path text not null,
    name text not null,
    role text not null,
    running boolean not null,
    task text,
    task_checksum text,
    backend text,
    agent text,
    agent_version text,
    model text,
    variant text,
    given_window bigint,
    time_limit_s double,
    reward double,
    exception text,
    failure_label text,
    input_tokens bigint,
    output_tokens bigint,
    cost_usd double,
    started_at timestamp,
    duration_s double,
    agent_s double,
    problem text,
    setup text not null,
    outcome text not null,
    ended_by text not null,
    limit_hit text,
    claim text,
    claim_step bigint,
    claim_quote text not null,
    last_check bigint,
    context_window bigint,
    untagged text,
    not_judged map(text, text) not null,
    n_steps integer not null,
    cells text not null,
    step_numbers bigint[],  -- NULL where they are 1, 2, 3…
    call_hashes bigint[],  -- One for each step, NULL where it has no call. They show where two attempts part.
    verifier_output text not null using compression zstd,
    details text not null using compression zstd  -- The rest of the Trial record, as JSON.
);

create table stored.steps (
    trial_id integer not null,
    step bigint not null,
    source text not null,
    kind text not null,
    message text not null using compression zstd,
    reasoning text not null using compression zstd,
    feedback text not null using compression zstd,
    input_tokens bigint,
    output_tokens bigint,
    stop text,
    "timestamp" timestamp,
    segment text not null,
    own_id bigint,
    parent bigint,
    changes text using compression zstd,
    notes text,
    asked_at timestamp,
    replied_at timestamp,
    answered_at timestamp,
    cost_usd double
);

-- What the rules make of the steps' times: see the record Spent. The seconds are NULL where no file shows them.
create table stored.times (
    trial_id integer not null,
    step bigint not null,
    program text,
    model_s double,
    command_s double,
    wait_s double,
    idle_s double,
    unknown_s double,
    estimated boolean
);

create table stored.calls (
    trial_id integer not null,
    step bigint not null,
    position integer not null,
    tool text not null,
    arguments text not null using compression zstd,
    command text using compression zstd,
    action text not null,
    status text not null,
    exit_code bigint,
    output text using compression zstd,
    on_screen boolean not null,
    subagent text
);

create table stored.files (
    trial_id integer not null,
    step bigint not null,
    path text not null,
    change text not null,
    content text using compression zstd,
    fidelity text not null,
    recorded boolean not null,
    note text not null,
    before text using compression zstd,
    doubted_at bigint
);

create table stored.tests (
    trial_id integer not null,
    name text not null,
    status text not null,
    message text not null using compression zstd
);

create table stored.findings (
    trial_id integer not null,
    tag text not null,
    steps bigint[] not null,
    evidence text not null,
    reason text not null,
    owner text  -- Where it is not the rule's.
);

-- What points at a step of a failed trial, strongest first. The view `suspects` takes the first three steps.
create table stored.clues (
    trial_id integer not null,
    position integer not null,
    step bigint not null,
    reason text not null,
    guess boolean not null,
    rule text,  -- The finding that it rests on, and falls with.
    test text  -- The failing test that it was traced from.
);

-- What the verifier and the tools said was wrong. A pattern is the line without its paths, numbers and ids.
create table stored.messages (
    trial_id integer not null,
    source text not null,
    pattern text not null,
    step bigint,
    text text not null using compression zstd
);

-- The pattern that stands for each near-identical one. Filled when groups are first asked for.
create table stored.merges (source text not null, pattern text not null, merged text not null);

-- The registry of rules as it last was, for the views.
create table stored.rules (
    rule text, family text, title text, question text, explanation text, judges text[], owner text, rank integer
);

-- The tags of the settings, each with how far it has been applied.
create table stored.own_tags (
    rule text not null,
    position integer not null,
    definition text not null,
    version text not null,
    revision bigint not null,
    labels bigint not null,
    problem text
);

-- Findings that no review makes, so that a renewal leaves them alone: see the record KeptAnswer.
create table stored.answers (
    trial_id integer not null,
    rule text not null,
    version text,  -- An own tag's. The answer counts only while the tag has it.
    steps bigint[] not null,
    evidence text not null,
    reason text not null,
    owner text,
    found boolean,
    made_by text
);

-- What models replied, by a hash of the model and the request, so that nothing is paid for twice.
create table stored.replies (trial_id integer not null, digest text not null, reply text not null);

create table stored.forks (
    trial_id integer not null,
    experiment text not null,
    baseline text not null,
    condition text not null,
    delay integer not null,
    operation text not null,
    fork_step bigint,
    fault_step bigint,
    executed boolean not null,
    fault_invisible boolean not null,
    factual text
);

-- trial_id is NULL while a label's trial is not in this store.
create table stored.labels (
    trial_id integer,
    trial_key text not null,
    trial_digest text,
    verdict text not null,
    tag text,
    claim text,
    steps bigint[] not null,
    note text not null,
    author text not null,
    label_id text not null,
    created_at timestamp not null,
    withdrawn_at timestamp
);

-- Each trial's latest replay: see the record Replay. Neither an import nor a renewal touches it.
create table stored.replays (
    trial_id integer not null,
    status text not null,
    grades struct(
        step bigint, reward double, passed boolean, tests struct(name text, status text, message text)[],
        problem text, steady boolean, solvable boolean
    )[] not null,
    backend text not null,
    task_checksum text not null,
    other_task boolean not null,
    last_only boolean not null,
    with_solution boolean not null,
    network boolean not null,
    difference struct(step bigint, text text),
    skipped struct(step bigint, text text)[] not null,
    regraded double,
    broke_at bigint,
    no_return_at bigint,
    passed_from bigint,
    wasted_steps bigint,
    wasted_tokens bigint,
    wasted_s double
);
