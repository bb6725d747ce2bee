#include <msprof/testing.hpp>

using msprof::testing::Case;

int main(int argc, char** argv) {
    msprof::testing::Suite suite(argc, argv);
    const msprof::testing::Lines spans{"name,kind,start_ns,duration_ns", "add,compute,0,4999",
                                       "dense,compute,6000,5000", "upload,copy,12000,10"};

    suite.test("only compute counts", [&](Case& test) {
        test.give("spans", spans, 2);
        test.expect("SELECT rank, rule, summary FROM findings",
                    {"2,tiny_kernels,50.0% of the kernels are tiny"});
    });

    suite.test("a small share is no finding", [&](Case& test) {
        test.give("spans", spans);
        test.set("min_share", "0.6");
        test.expect("SELECT rule FROM findings", {});
    });

    return suite.finish();
}
