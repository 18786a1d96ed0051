// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{run} = ref-runner %s --input 1x64xf32=1

// No name leads out of the folder, and each layer has a file of its own.
// RUN: %{run} --trace "é t/a" --check
// RUN: ls "é t" | count 1
// RUN: ls -A "é t/a" | count 5
// RUN: %python -c 'import json, numpy; [print(ascii(one["name"]), numpy.load("é t/a/" + one["file"])[0, 0]) \
// RUN:   for one in json.load(open("é t/a/index.json"))]' | FileCheck %s
// CHECK:      '../"up"\n\xe9' -1.0
// CHECK-NEXT: 'dense' -32.0
// CHECK-NEXT: 'dense.2' 32.0
// CHECK-NEXT: 'result0' 64.0

// RUN: ref-runner - --input 1x64xf32=1 --reference --expect-trace "é t/a" < %s

// Another runtime's folder may lack layers, and have other types.
// RUN: mkdir other empty
// RUN: %python -c 'import numpy; [numpy.save("other/" + name, [[value] * 2]) \
// RUN:   for name, value in [("dense.2", 32.5), ("result0", 65)]]'
// RUN: not %{run} --expect-trace other 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: 'dense.2', result 3 of 4, is the first to differ from other: {{.*}}32.5
// RUN: %{run} --expect-trace other --atol 1
// RUN: not %{run} --expect-trace empty 2>&1 | grep "has no file that is named after a layer"
// RUN: touch file && not %{run} --trace file 2>&1 | grep file

// Rounding the input moves the product first.
// RUN: ref-runner %s --compute int8 --check --trace rounded 2>&1 | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: 'dense', result 2 of 4, is the first to differ from the reference

func.func @main(%x: tensor<1x64xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<0.5> : tensor<64x2xf32>
  %a = arith.negf %x : tensor<1x64xf32> loc("../\"up\"\né")
  %b = ref.fully_connected %a, %w : (tensor<1x64xf32>, tensor<64x2xf32>) -> tensor<1x2xf32> loc("dense")
  %c = arith.negf %b : tensor<1x2xf32> loc("dense")
  %d = arith.addf %c, %c : tensor<1x2xf32>
  return %d : tensor<1x2xf32>
}
