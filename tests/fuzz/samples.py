"""Tiny, healthy, synthetic captures of every format. Each function fills one folder."""

import json
import sqlite3
import struct
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from synthetic import ascend, cann, details, gpu, kineto, minddata
from synthetic.cluster_files import write_hccl
from synthetic.job import write_job
from synthetic.memory_plan import write_plan
from synthetic.training import Job

GPU = gpu.Shape(steps=3, operators=4, kernel_names=2, name_length=30)
# Two steps, each with two kernels and an all-reduce.
CANN_TASKS = [
    task for task in cann.make_tasks(cann.Shape(80, 40)) if task.number % 40 in (0, 1, 39)
]
CANN_OUTPUT = "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"


def put(folder: Path, files: dict[str, str | bytes | dict[str, object]]) -> None:
    for name, content in files.items():
        text = json.dumps(content) if isinstance(content, dict) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def put_cann(folder: Path, *sources: str) -> None:
    (folder / CANN_OUTPUT).mkdir(parents=True)
    put(folder / CANN_OUTPUT, {"../profiler_info_0.json": {"rank_id": 0}})
    for name, write in map(cann.WRITERS.__getitem__, sources):
        write(folder / CANN_OUTPUT / name.format(rank=0), CANN_TASKS)


def shrink(path: Path, script: str = "") -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"{script}; PRAGMA page_size = 512; VACUUM")


def task_log(folder: Path) -> None:
    ascend.write_task_log(folder, 2048, operators=8, streams=2, slices=2)
    tensor = 'input_id:0 input_format:DefaultFormat input_data_type:43 input_shape:"32,3"'
    graph = f"op_name:Default/network/layer0/Conv2D-op0 op_type:Conv2D {tensor}"
    outputs = tensor.replace("input", "output")
    put(folder, {"Framework.host.vm.graph_desc_info.0.slice_0": f"{graph} {outputs}\n"})


def task_log_as_text(folder: Path) -> None:
    ascend.write_task_log(folder, 1024, operators=8, streams=2, text=True)
    (folder / "Framework.host.vm.task_desc_info.0.slice_0").unlink()
    info = '"{""input_0"": {""format"": ""ND"", ""data_type"": ""INT8"", ""shape"": [2, 3]}}"'
    header = "task_id,stream_id,block_dim,full_op_name,op_name,op_type,subgraph,op_info\n"
    rows = "".join(f"{n},0,32,Default/Add-op{n},Add-op{n},Add,Default,{info}\n" for n in range(3))
    put(folder, {"framework_raw_0.csv": header + rows})


def binary_framework(folder: Path) -> None:
    marks = [(ascend.START, 100), (ascend.END, 150)]
    events = [(kind, 2, task, 1000 * task + tick) for task in (1, 2) for kind, tick in marks]
    tensor = struct.pack("<11I", 0, 4, 43, 32, 3, 0, 0, 0, 0, 0, 0)
    tensors = struct.pack("<HHIQIIB3x228s", 0x5A5A, 24, 0, 0, 2, 1, 2, 2 * tensor)
    put(
        folder,
        {
            "hwts.data.0.slice_0": ascend.task_log(events),
            "Framework.task_desc_info.0.slice_0": ascend.task_record("Default/Add-op1", 2, 1)
            + ascend.task_record(77, 2, 2),
            "Framework.hash_dic.0.slice_0": "77:Gradients/Mul-op2\n",
            "Framework.tensor_data_info.0.slice_0": tensors,
            "Framework.step_info.0.slice_0": struct.pack("<HHIII20xB27x", 0x5A5A, 25, 0, 2, 1, 2),
        },
    )


def ascend_processed(folder: Path) -> None:
    put(
        folder,
        {
            "output_timeline_data_0.txt": "op_name, stream_id, start_time(ms), duration(ms)\n"
            "Default/Add-op1,5,4380.41592,0.00266\nDefault/Mul-op2,5,4380.5,0.1\n",
            "output_data_preprocess_aicpu_0.txt": "serial_number node_type_name total_time(ms) "
            "dispatch_time(ms) execution_time(ms) run_start run_end\n"
            "1 GetNext 0.5 0.1 0.3 4380000.5 4380300.5\nAI CPU Total Time(ms): 0.500000\n",
            "minddata_aicpu_0.txt": "GetNext_dequeue_wait 1000 1012 3\n",
            "step_trace_raw_0_detail_time.csv": "step_num,start_point,end_point,total,fp_point,"
            "bp_point,iteration_interval,fp_and_bp,tail,stream_5_0_AllReduce,"
            "stream_5_0_AllReduce_start_point,stream_5_0_AllReduce_end_point\n"
            "1,100,200,100,110,180,10,70,20,30,160,190\n2,200,300,100,210,280,10,70,20,30,260,290\n"
            "-,200,300,100,210,280,10,70,20,30,260,290\n",
            "step_trace_point_info_0.json": {"fp_start": "Default/Add-op1", "bp_end": "Mul-op2"},
        },
    )


def ascend_derived(folder: Path) -> None:
    put(
        folder,
        {
            "output_op_compute_time_0.txt": "op_name compute_time(ms) stream_id execution_times\n"
            "Default/Add-op1 0.5 5 3\ntotal op  0.5 0\n",
            "aicpu_intermediate_0.csv": "serial_number,op_type,total_time,dispatch_time,"
            "run_start,run_end\n1,GetNext,0.5,0.1,4380000,4380300\n",
            "aicore_intermediate_1_detail.csv": "full_op_name,execution_time,execution_frequency\n"
            "Default/Add-op1,0.5,3\n",
            "aicore_intermediate_1_type.csv": "op_type,total_time,execution_frequency\nAdd,1.5,3\n",
        },
    )


def ascend_text_marks(folder: Path) -> None:
    ascend.write_task_log(folder, 256, operators=2, streams=1)
    ascend.write_input_waits(folder, 3)
    ascend.write_aicpu_tasks(folder, 2)
    ascend.write_step_marks(folder, 3, collectives=2)
    clock = "clock_realtime: 1600000000000000000\nclock_monotonic_raw: 5000000000\ncntvct: 900\n"
    put(
        folder,
        {
            "Framework.host.vm.point.0.slice_0": "1 Default/Add-op1\n3 Default/AllReduce-op2\n",
            "host_start.log.0": "[Device0]\n" + clock,
            "dev_start.log.0": clock,
            "start_info.0": {"collectionTimeBegin": "1600000000000000"},
            "info.json.0": {"DeviceInfo": [{"hwts_frequency": "100"}], "rank_id": 0},
            "profiler_info_0.json": {"rank_id": 0, "rank_size": 8, "stage_num": 2},
        },
    )


def ascend_binary_marks(folder: Path) -> None:
    marks = enumerate([2, 10000, 10001, 3, 4] * 2, 1)
    times = struct.pack("<7Q8x4Q4xII12x", 10, 1000, 0, 0, 0, 19, 1900, 500, 600, 990, 2000, 5, 15)
    header = struct.Struct("<HHI16x")
    task = header.pack(0x5A5A, 0, 0) + struct.pack("<HH4x", 2, 2) + times
    wait = header.pack(0x5A5A, 0, 3) + struct.pack("<I4x3Q", 1, 3, 10, 12)
    put(
        folder,
        {
            "ts_track.data.0.slice_0": b"".join(ascend.track_mark(t, 500 * n) for n, t in marks),
            "Framework.step_info.0.slice_0": struct.pack("<HHIII20xB27x", 0x5A5A, 25, 0, 2, 1, 2),
            "Framework.task_desc_info.0.slice_0": ascend.task_record("Default/Add-op1", 2, 1),
            "DATA_PREPROCESS.AICPU.0.slice_0": 2 * (struct.pack("<4H", 0x5A5A, 60, 2, 1) + times),
            "aicpu.data.0.slice_0": task.ljust(256, b"\0") + wait.ljust(256, b"\0"),
        },
    )


def gpu_tables(folder: Path) -> None:
    gpu.write_gpu_tables(folder, GPU)
    run = {"op_name": "Add-op1", "op_type": "Add", "dur": 2.5, "shape_info": ["[2,3]"]}
    put(
        folder,
        {
            "cpu_op_type_info_0.csv": "op_type,type_occurrences,total_compute_time,percent\n"
            "Add,8,4,1\n",
            "cpu_op_detail_info_0.csv": "op_type,full_op_name,op_occurrences,op_total_time(ms)\n"
            "Add,Default/Add-op1,8,4\n",
            "host_info/host_info_0.csv": "tid,pid,parent_pid,module_name,event,stage,level,"
            "start_end,custom_info,memory_usage(kB),time_stamp(us)\n"
            "1,9,8,GPU,Compile,Fuse,1,0,a,3,100\n1,9,8,GPU,Compile,Fuse,1,1,a,3,130\n",
            "dynamic_shape_info_0.json": {"operator": {"1": [run]}, "kernel": {"1": [run]}},
        },
    )


def gpu_events(folder: Path) -> None:
    gpu.write_gpu_events(folder, GPU)
    gpu.write_cpu_events(folder, GPU)


def gpu_steps(folder: Path) -> None:
    details.write_gpu_steps(folder, steps=2, collectives=2)
    details.write_executed_shapes(folder, steps=2, operators=2)
    by_operator = (
        "Default/A-op1 100,110 300,310 \nGradients/B-op2 150,160 350,360 \n"
        "Default/C-op3 170,200 370,400 \nDefault/AllReduce-op4 161,169 361,369 \n"
    )
    waits = "GetNext 1000 1012 3\nGetNext 2000 2012 0\n"
    put(
        folder,
        {"step_trace_profiling_1.txt": by_operator, "minddata_getnext_profiling_1.txt": waits},
    )


def input_pipeline(folder: Path) -> None:
    fills = minddata.random_fills(6)
    minddata.write_host_queue(folder, fills)
    minddata.write_device_queue(folder, fills)
    minddata.write_pipeline(folder, [("BatchOp", [0] * 6), ("MapOp", None), ("GeneratorOp", fills)])
    use = {"user_utilization": [10, 20], "sys_utilization": [1, 2], "idle_utilization": [89, 78]}
    cpu: dict[str, object] = {
        "cpu_processor_num": 8,
        "time_stamp": [10, 20],
        "device_info": use,
        "process_memory_info": {"rss_mbytes": [1.5, 2.5]},
        "op_info": [{"op_id": 0, "metrics": use}],
    }
    put(folder, {"minddata_cpu_utilization_0.json": cpu})


def cluster_files(folder: Path) -> None:
    for rank in 1, 2:
        write_hccl(folder, steps=2, operators=2, rank=rank)
    put(
        folder,
        {
            "ascend_cluster_analyse_data-parallel_1_4_1.csv": "computation_time,"
            "communication_alone_time\n1.5,2\n3.5,4\n3.5,4\n",
            "flops_summary_0.json": {"FLOPs": 8, "FLOPS": 4, "FLOPS_Utilization": 12.5},
            "minddata_pipeline_raw_0.csv": "op_id,op_type,num_workers,output_queue_size,"
            "output_queue_average_size,output_queue_length,sample_interval,parent_id\n"
            '0,Batch,4,"[1, 2]",1.5,16,10,\n1,Map,4,"[16, 16]",16,16,10,0\n',
        },
    )


def memory_plan(folder: Path) -> None:
    write_plan(folder, nodes=4, tensors_per_node=2)


def kineto_trace(folder: Path) -> None:
    folder.mkdir(parents=True)
    shape = kineto.Shape(layout="minified", launches=2, streams=2)
    kineto.write_trace(folder / "a.pt.trace.json", shape=shape)
    # Known by its events alone, with a collective whose size follows from its inputs.
    inputs = {"Input Dims": [[4, 8]], "Input type": ["float"]}
    events = [
        {
            "ph": "X",
            "cat": cat,
            "name": name,
            "pid": 1,
            "tid": 1,
            "ts": 10,
            "dur": 5,
            "args": inputs,
        }
        for cat, name in (
            ("user_annotation", "/srv/app/train.py(3): step"),
            ("cpu_op", "nccl:all_reduce"),
        )
    ]
    put(folder, {"host/trace.json": {"traceEvents": events}})


def kineto_pipeline(folder: Path) -> None:
    write_job(folder, Job(ranks=2, steps=1, layers=1, stages=2))
    (folder / "answer.json").unlink(missing_ok=True)


def kineto_job(folder: Path) -> None:
    write_job(folder, Job(ranks=2, steps=2, layers=1, slow_rank=1))
    (folder / "answer.json").unlink(missing_ok=True)


def cann_table(folder: Path) -> None:
    put_cann(folder, "table", "memory", "communication")
    link = {"0-1": {"Transport Type": "HCCS", "Transit Size(MB)": 4.1, "Transit Time(ms)": 0.1}}
    group = {"group_name": "pp", "group_rank": 0, "global_ranks": [0, 1]}
    put(
        folder / CANN_OUTPUT,
        {
            "communication_matrix.json": {"step1": {"collective": {"allreduce-total@7": link}}},
            "../profiler_metadata.json": {"parallel_group_info": {"group_name_1": group}},
            "api_statistic.csv": "Level,API Name,Time(us),Count,Variance\nacl,launch,9.5,3,0.2\n",
            "operator_details.csv": "Name,Host Self Duration(us),Device Total Duration(us)\n"
            "aten::add,1.5,2\naten::add,2.5,3\n",
            "operator_memory.csv": "Name,Size(KB),Allocation Time(us),Duration(us)\n"
            "aten::add,512.5,1760000000000000.5,20\naten::add,1.5,1760000000000001.5,\n",
            "l2_cache.csv": "Stream Id,Task Id,Hit Rate,Victim Rate,Op Name\n2,1,0.5,N/A,Add\n",
            "npu_module_mem.csv": "Component,Total Reserved(MB),Device\nHCCL,400.5,NPU:0\n",
        },
    )


def cann_summaries(folder: Path) -> None:
    put(
        folder / CANN_OUTPUT,
        {
            "op_statistic.csv": "OP Type,Core Type,Count,Total Time(us),Min Time(us),Max Time(us)\n"
            "Add,AI_CORE,3,9.5,2,4\nAdd,AI_CPU,1,2,2,2\n",
            "step_trace_time.csv": "Step,Computing,Communication(Not Overlapped),Overlapped,"
            "Communication,Free,Stage,Bubble\n1,60,30,5,35,10,100,0\n2,60,30,5,35,10,100,0\n",
            "step_trace.csv": "Iteration ID,FP Start(us),BP End(us),Iteration End(us),"
            "Iteration Time(us)\n1,110.5,180.5,200.5,100\n2,210.5,280.5,300.5,100\n",
        },
    )


def cann_slices(folder: Path) -> None:
    cann.write_slices(folder, cann.Shape(tasks=2), slices=2)
    task_times = (
        "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)\n"
        "0,aclnnAdd_AddAiCore_Add,AI_VECTOR_CORE,2,1,3.5,10\n0,N/A,EVENT_WAIT,2,2,9,14\n"
    )
    put(folder, {"loose/task_time_20250101000000.csv": task_times})
    cann.write_table(folder / "renamed.csv", CANN_TASKS[:1])


def cann_timeline(folder: Path) -> None:
    put_cann(folder, "timeline")


def cann_device_timelines(folder: Path) -> None:
    device = folder / "PROF_000001_20230818142704322_SYNTHETICCAPTURE" / "device_0"
    marks = {"Iteration ID": 1, "FP Start": 11.5, "BP End": 18.5, "Iteration End": 20.5}
    lane = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Step Trace"}}
    step = {"ph": "X", "name": "Iteration 1", "cat": "Iteration Time", "pid": 1, "tid": 1}
    steps = json.dumps([lane, {**step, "ts": 10.5, "dur": 10, "args": marks}])
    put(device, {"timeline/step_trace_0_2_1.json": steps, "info.json.0": {"rank_id": 3}})
    cann.write_timeline(device / "timeline" / "task_time_0_2_1.json", CANN_TASKS[:1])


def cann_database(folder: Path) -> None:
    put_cann(folder, "database")
    shrink(next(folder.rglob("*.db")))


def cann_analysis_database(folder: Path) -> None:
    put_cann(folder)
    operation = "'hcom_allReduce__210_0_1' hccl_op_name, '1210' group_name, 'step1' step"
    moved = "'HCCS' transport_type, 4.1 transit_size, 0.1 transit_time"
    tables = {
        "StepTraceTime": "'1' step, 60 computing, 30 communication_not_overlapped, "
        "35 communication, 10 free",
        "CommAnalyzerTime": f"{operation}, 10.5 start_timestamp, 2 elapse_time, 1 transit_time",
        "CommAnalyzerBandwidth": f"{operation}, {moved}",
        "CommAnalyzerMatrix": f"'allreduce-total' hccl_op_name, 0 src_rank, 1 dst_rank, {moved}",
    }
    script = ";".join(f"CREATE TABLE {name} AS SELECT {row}" for name, row in tables.items())
    shrink(folder / CANN_OUTPUT / "analysis.db", script)


SAMPLES: dict[str, list[Callable[[Path], None]]] = {
    "task-log": [task_log, task_log_as_text, binary_framework],
    "ascend-marks": [ascend_text_marks, ascend_binary_marks, ascend_processed, ascend_derived],
    "gpu": [gpu_tables, gpu_events, gpu_steps, input_pipeline, cluster_files],
    "memory-plan": [memory_plan],
    "kineto": [kineto_trace, kineto_job, kineto_pipeline],
    "cann-tables": [cann_table, cann_summaries, cann_slices, cann_analysis_database],
    "cann-timeline": [cann_timeline, cann_device_timelines, cann_database],
}
