// RUN: %each_way ref-runner %s --entry halve --input 3xf32=40,8,1 --expect 3xf32=0.625,0.125,0.015625 --expect i32=6
// RUN: %each_way ref-runner %s --entry halve --no-specialize --input 2xf32=1,8 --expect 2xf32=1,8 --expect i32=0
func.func @halve(%x: tensor<?xf32>) -> (tensor<?xf32>, i32) {
  %c0 = arith.constant 0 : index
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %least = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %y, %trips = scf.while (%a = %x, %n = %none) : (tensor<?xf32>, i32) -> (tensor<?xf32>, i32) {
    %first = tensor.extract %a[%c0] : tensor<?xf32>
    %goes = arith.cmpf ogt, %first, %least : f32
    scf.condition(%goes) %a, %n : tensor<?xf32>, i32
  } do {
  ^body(%a: tensor<?xf32>, %n: i32):
    %size = tensor.dim %a, %c0 : tensor<?xf32>
    %halves = tensor.splat %half[%size] : tensor<?xf32>
    %b = arith.mulf %a, %halves : tensor<?xf32>
    %m = arith.addi %n, %one : i32
    scf.yield %b, %m : tensor<?xf32>, i32
  }
  return %y, %trips : tensor<?xf32>, i32
}

// The work stands before the test, and what it appends is the tensor itself.
// RUN: %each_way ref-runner %s --entry double --no-specialize --input 2x1xi32=1,2 --input i64=3 --expect 2x4xi32=1,1,1,1,2,2,2,2
func.func @double(%x: tensor<2x?xi32>, %least: index) -> tensor<2x?xi32> {
  %c1 = arith.constant 1 : index
  %y = scf.while (%a = %x) : (tensor<2x?xi32>) -> tensor<2x?xi32> {
    %b = tensor.concat dim(1) %a, %a : (tensor<2x?xi32>, tensor<2x?xi32>) -> tensor<2x?xi32>
    %size = tensor.dim %b, %c1 : tensor<2x?xi32>
    %goes = arith.cmpi slt, %size, %least : index
    scf.condition(%goes) %b : tensor<2x?xi32>
  } do {
  ^body(%a: tensor<2x?xi32>):
    scf.yield %a : tensor<2x?xi32>
  }
  return %y : tensor<2x?xi32>
}

// RUN: %each_way ref-runner %s --entry shrink --input 4xi32=1,2,3,4 --expect 2xi32=3,4
// RUN: sed 's/{ref.resizes.*}//' %s | not ref-runner - --entry shrink --no-specialize --input 4xi32=1,2,3,4 2>&1 | FileCheck %s
// CHECK: a carried tensor changes a size from 4 to 3
func.func @shrink(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %x) -> tensor<?xi32> {
    %size = tensor.dim %a, %c0 : tensor<?xi32>
    %less = arith.subi %size, %c1 : index
    %b = tensor.extract_slice %a[1][%less][1] : tensor<?xi32> to tensor<?xi32>
    scf.yield %b : tensor<?xi32>
  } {ref.resizes = array<i64: 0>}
  return %y : tensor<?xi32>
}

// RUN: %each_way ref-runner %s --entry nothing --input 0x2xi32=0 --input i64=3 | FileCheck %s --check-prefix=NOTHING
// NOTHING: 0x8xi32
func.func @nothing(%x: tensor<0x2xi32>, %trips: index) -> tensor<0x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.cast %x : tensor<0x2xi32> to tensor<0x?xi32>
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %start) -> tensor<0x?xi32> {
    %b = tensor.concat dim(1) %a, %x : (tensor<0x?xi32>, tensor<0x2xi32>) -> tensor<0x?xi32>
    scf.yield %b : tensor<0x?xi32>
  }
  return %y : tensor<0x?xi32>
}

// Only a fold finds that what grows is empty.
// RUN: ref-opt %s --ref-to-llvm=entry=empty -o /dev/null
func.func @empty(%x: tensor<0x1xi32>, %trips: index) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.subi %trips, %trips : index
  %part = tensor.extract_slice %x[%c0, 0] [%none, 1] [1, 1] : tensor<0x1xi32> to tensor<?x1xi32>
  %start = tensor.cast %part : tensor<?x1xi32> to tensor<?x?xi32>
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %start) -> tensor<?x?xi32> {
    %b = tensor.concat dim(1) %a, %part : (tensor<?x?xi32>, tensor<?x1xi32>) -> tensor<?x?xi32>
    scf.yield %b : tensor<?x?xi32>
  }
  return %y : tensor<?x?xi32>
}
