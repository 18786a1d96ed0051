// Results are the same with a state as without, however it changes.

// DEFINE: %{run} = ref-runner %s --check --output result0=%t.npy --entry

// RUN: %{run} swap --state input0=result0 --state input1=result1 --benchmark --benchmark-seconds 0
func.func @swap(%a: tensor<5xf32>, %b: tensor<5xf32>) -> (tensor<5xf32>, tensor<5xf32>, tensor<5xf32>) {
  return %b, %a, %a : tensor<5xf32>, tensor<5xf32>, tensor<5xf32>
}

// RUN: %{run} window --state input0=result0
func.func @window(%past: tensor<2x8xf32>, %new: tensor<2x1xf32>) -> tensor<2x8xf32> {
  %kept = tensor.extract_slice %past[0, 1] [2, 7] [1, 1] : tensor<2x8xf32> to tensor<2x7xf32>
  %next = tensor.concat dim(1) %kept, %new : (tensor<2x7xf32>, tensor<2x1xf32>) -> tensor<2x8xf32>
  return %next : tensor<2x8xf32>
}

// An append copies only what is new, and the product reads the caller's buffer.
// DEFINE: %{append} = %{run} append --state input0=result1 --input-shape
// RUN: %{append} 3x50x16 --input-shape 3x1x16 --print-schedule | FileCheck %s --implicit-check-not=loops
// RUN: %{append} 3x50x16 --input-shape 3x7x16 --no-specialize
// RUN: %{append} 3x0x16 --input-shape 3x7x16
// CHECK: loops 3x1x16
// CHECK: product 3x1x51x16
func.func @append(%past: tensor<3x?x16xf32>, %new: tensor<3x?x16xf32>) -> (tensor<3x?x?xf32>, tensor<3x?x16xf32>) {
  %keys = tensor.concat dim(1) %past, %new : (tensor<3x?x16xf32>, tensor<3x?x16xf32>) -> tensor<3x?x16xf32>
  %scores = ref.batch_matmul %new, %keys {transpose_rhs} : (tensor<3x?x16xf32>, tensor<3x?x16xf32>) -> tensor<3x?x?xf32>
  return %scores, %keys : tensor<3x?x?xf32>, tensor<3x?x16xf32>
}

// DEFINE: %{refused} = not ref-runner %s --entry other --state
// RUN: %{refused} input0=result0 2>&1 | FileCheck %s --check-prefix=AXES
// AXES: a state can grow along one axis only
// RUN: %{refused} input0=result1 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: 'input0' is 2x3xf32, so 'result1' cannot be its state
// RUN: %{refused} 'past*=result*' 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: has no input named 'past*'
// RUN: %{refused} 'input*=result0' 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: a state is INPUT=RESULT
func.func @other(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<2x3xi32>) {
  %empty = tensor.empty() : tensor<3x2xf32>
  %turned = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) permutation = [1, 0]
  %whole = arith.fptosi %x : tensor<2x3xf32> to tensor<2x3xi32>
  return %turned, %whole : tensor<3x2xf32>, tensor<2x3xi32>
}

// Which side gives the state is known only in the call, so it must keep its size.
// RUN: ref-runner %s --entry either --state old=new --no-specialize --input i1=1 --input 2xi32=1,2 --input 2xi32=3,4 --expect 2xi32=3,4
// RUN: not ref-runner %s --entry either --state old=new --input i1=1 --input 2xi32=1,2 --input 3xi32=3 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EITHER
// EITHER: a state cannot change its size by a value, but goes from 2 to 3
func.func @either(%replaces: i1, %old: tensor<?xi32> {ref.name = "old"}, %other: tensor<?xi32>) -> (tensor<?xi32> {ref.name = "new"}) {
  %new = scf.if %replaces -> tensor<?xi32> {
    scf.yield %other : tensor<?xi32>
  } else {
    scf.yield %old : tensor<?xi32>
  }
  return %new : tensor<?xi32>
}

// It may grow, if by as much on either side.
// RUN: ref-runner %s --entry grown --state old=new --no-specialize --input i1=0 --input 2xi32=1,2 --input 1xi32=3 --input 1xi32=4 --expect 3xi32=1,2,4
func.func @grown(%first: i1, %old: tensor<?xi32> {ref.name = "old"}, %x: tensor<?xi32>, %y: tensor<?xi32>) -> (tensor<?xi32> {ref.name = "new"}) {
  %added = scf.if %first -> tensor<?xi32> {
    %twice = arith.addi %x, %x : tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  } else {
    %all = arith.ori %y, %y : tensor<?xi32>
    scf.yield %all : tensor<?xi32>
  }
  %new = tensor.concat dim(0) %old, %added : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %new : tensor<?xi32>
}

// A variable is no result, also where the results stay in the workspace.
// RUN: ref-runner %s --entry counted --input i64=2 --expect 2xi32=7,7
func.func @counted(%count: index, %last: tensor<i32> {ref.initial = dense<7> : tensor<i32>}) -> (tensor<?xi32>, tensor<i32>) {
  %number = tensor.extract %last[] : tensor<i32>
  %all = tensor.splat %number[%count] : tensor<?xi32>
  %next = arith.addi %last, %last : tensor<i32>
  return %all, %next : tensor<?xi32>, tensor<i32>
}
