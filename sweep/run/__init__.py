"""Running a sweep: the coordinator, its workers and the devices they use."""
