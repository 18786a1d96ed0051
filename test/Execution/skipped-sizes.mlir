// Sizes that disagree fail only the calls that get there, whether or not they are fixed when compiling.

// DEFINE: %{inputs} = --input 2xf32=1,2 --input 3xf32=1,2,3
// RUN: %each_way ref-runner %s --entry branch --input i1=0 %{inputs} --expect 2xf32=1,2
// RUN: ref-runner %s --entry branch --no-specialize --input i1=0 %{inputs} --expect 2xf32=1,2
// RUN: not ref-runner %s --entry branch --input i1=1 %{inputs} 2>&1 | FileCheck %s
// CHECK: arith.addf: {{.*}} 2 {{.*}} 3
func.func @branch(%adds: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %r = scf.if %adds -> tensor<?xf32> {
    %sum = arith.addf %x, %y : tensor<?xf32>
    scf.yield %sum : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// RUN: %each_way ref-runner %s --entry loop --input i32=0 %{inputs} --expect 2xf32=1,2
// RUN: not ref-runner %s --entry loop --input i32=1 %{inputs} 2>&1 | FileCheck %s
func.func @loop(%steps: i32, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r = scf.for %i = %c0 to %steps step %c1 iter_args(%sofar = %x) -> tensor<?xf32> : i32 {
    %sum = arith.addf %sofar, %y : tensor<?xf32>
    scf.yield %sum : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
