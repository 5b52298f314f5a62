# The scheduled runs. `mmic schedule` deploys and runs them on this machine; with a server of your
# own, use `prefect deploy --all` in this folder.
name: mmic

build:
  - prefect.deployments.steps.run_shell_script:
      id: here
      script: python -c "import os; print(os.getcwd())"
      stream_output: false

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ here.stdout }}"

# They take turns by a file lock. Prefect's own limit would outlast a killed run, and its lease
# would not outlast a laptop's sleep.
deployments:
  - name: nightly
    entrypoint: flows.nightly.nightly
    schedules:
      - {cron: "0 2 * * *", timezone: Africa/Johannesburg, slug: nightly}
    work_pool: &pool {name: mmic}

  - name: weekly
    entrypoint: flows.weekly.weekly
    schedules:
      - {cron: "0 4 * * sun", timezone: Africa/Johannesburg, slug: weekly}
    work_pool: *pool
