//go:build !linux && !darwin

package workspace

import "io/fs"

func changeTime(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }

func linksTo(fs.FileInfo) int { return 1 }
