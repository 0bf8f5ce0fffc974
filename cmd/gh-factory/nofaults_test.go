//go:build !faults

package main

const buildTags = ""
