// RUN: ref-runner %s --describe | FileCheck %s --check-prefix=DESCRIBE
// DESCRIBE:      entry 'main'
// DESCRIBE-NEXT:   input 0 'input0': 16x32xf32
// DESCRIBE:      entry 'named'
// DESCRIBE-NEXT:   input 0 'a"b\x0A\x1B[2J': ?x2xui8 (scale 0.1, zero point 3)
// DESCRIBE-NEXT:   result 0 'result0': ?x2xui8 (scale 0.1, zero point 3)

// RUN: ref-runner %s --describe --entry named --json | %python -m json.tool --compact \
// RUN:   | FileCheck %s --check-prefix=DESCRIBE-JSON
// DESCRIBE-JSON:      "name":"a\"b\n\u001b[2J"
// DESCRIBE-JSON-SAME: "scales":[0.1],"zero_points":[3]},"shape":[null,2],"type":"ui8"

// DEFINE: %{time} = ref-runner %s --threads 1 --benchmark-seconds 0

// RUN: %{time} --benchmark --json | %python -c "import json, sys; \
// RUN:   times = json.load(sys.stdin); \
// RUN:   assert 0 < times['min_ns'] <= times['median_ns'] and times['compile_ms'] > 0"

// RUN: %{time} --print-schedule --profile --benchmark | FileCheck %s
// CHECK:      reports.mlir:[[@LINE+12]]:8: product
// CHECK-NEXT:   {{[{].*=.*[}]}}
// CHECK:      time share GFLOP/s kernels layers
// CHECK:      {{[0-9.]+ .s +[0-9.]+% +[0-9.]+ +1 .*}}reports.mlir:[[@LINE+9]]:8: product
// CHECK:      time share GFLOP/s kernels type
// CHECK-NEXT: 100.0% {{.*}} 1 product
// CHECK-NEXT: 100.0% {{.*}} 1 total
// CHECK-NEXT: median {{.*}}, min {{.*}} compiled in

// RUN: %{time} --profile --json | FileCheck %s --check-prefix=OPERATIONS
// OPERATIONS: "operations":8192
func.func @main(%a: tensor<16x32xf32>, %b: tensor<32x8xf32>) -> tensor<16x8xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<16x32xf32>, tensor<32x8xf32>) -> tensor<16x8xf32>
  return %c : tensor<16x8xf32>
}

!q = tensor<?x2x!quant.uniform<u8:f32, 0.1:3>>
func.func @named(%x: !q {ref.name = "a\"b\n\1B[2J"}) -> !q {
  return %x : !q
}
