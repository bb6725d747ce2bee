#include <msprof/testing.hpp>

using msprof::testing::Case;

int main(int argc, char** argv) {
    msprof::testing::Suite suite(argc, argv);
    const std::string log = "rank3." + suite.plugin() + ".log";
    const std::string header = "task,type,queue,begin_us,length_us,step";

    suite.test("each task is a span", [&](Case& test) {
        test.file(log,
                  {header, "dense,MatMul,core,10,2.5,1", "sync,all_reduce,network,13,0.001,1"});
        test.expect("SELECT rank, name, kind, start_ns, duration_ns FROM spans",
                    {"3,dense,compute,0,2500", "3,sync,communication,3000,1"});
    });

    suite.test("a damaged line is reported and the rest is kept", [&](Case& test) {
        test.file(log, {header, "dense,MatMul,core,0,2,1", "dense,MatMul,core,2,oops,1",
                        "dense,MatMul,core,5,3,2"});
        test.expect("SELECT name, count, total_ns FROM operators", {"dense,2,5000"});
        test.expect("SELECT severity, count FROM diagnostics", {"error,1"});
    });

    return suite.finish();
}
