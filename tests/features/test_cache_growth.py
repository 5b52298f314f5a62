from benchmarks.cache_growth import POSTS_PER_NIGHT, Simulation

NIGHT_COUNT = 365
ROW_BYTES = {"messages": 3072}


def test_unpruned_cache_is_under_three_times_the_live_rows_after_a_year(tmp_path):
    simulation = Simulation(tmp_path, seed=0)
    for _ in range(NIGHT_COUNT):
        simulation.change_posts()
        simulation.update_stores("data/features", ROW_BYTES)
        simulation.add_to_cache("data/features")
    simulation.repo.close()

    live_bytes = NIGHT_COUNT * POSTS_PER_NIGHT * sum(ROW_BYTES.values())
    assert live_bytes < simulation.measure_usage().cache_bytes < 3 * live_bytes
    assert len(list(simulation.project.features.glob("messages-*/*.arrow"))) < 50
