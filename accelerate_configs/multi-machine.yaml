# On each machine, add --machine_rank N --main_process_ip ADDRESS. `out` and KBART_CACHE must be on a shared disk.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8
main_process_port: 29500
rdzv_backend: static
same_network: true
