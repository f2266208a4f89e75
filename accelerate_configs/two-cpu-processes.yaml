# Two processes on one machine's CPU. MULTI_GPU makes the launcher start them itself, where MULTI_CPU needs MPI.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_processes: 2
main_process_ip: 127.0.0.1
main_process_port: 0
