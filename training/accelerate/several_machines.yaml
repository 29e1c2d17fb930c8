# Run on each machine, with its own --machine_rank and the first one's address as --main_process_ip.
# num_processes counts the GPUs of all machines, and output_dir must be a folder that they share.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 2
num_processes: 16
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
