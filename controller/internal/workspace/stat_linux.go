package workspace

import (
	"io/fs"
	"syscall"
)

// changeTime, unlike the modification time, cannot be set back.
func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }

func linksTo(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
