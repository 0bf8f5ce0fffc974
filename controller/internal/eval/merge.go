package eval

import (
	"strings"
	"time"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
)

// Merge stores the shards in the files, each as --json prints it, as one evaluation.
func Merge(m *target.Machine, files []string) (evaluation.Report, error) {
	var shards []*evaluation.Evaluation
	var empty []string
	for _, file := range files {
		text, err := readText(file, 256)
		if err == nil && strings.TrimSpace(text) == "" {
			empty = append(empty, file+" is empty, as its shard ended before it had a result")
			continue
		}
		var shard *evaluation.Evaluation
		if err == nil {
			shard, err = evaluation.Decode([]byte(text))
		}
		if err != nil {
			return evaluation.Report{}, stop.Setupf("the shard in %s: %w", file, err)
		}
		shards = append(shards, shard)
	}
	if shards == nil && empty != nil {
		return evaluation.Report{}, stop.Setupf("%s: read that shard's log, and run it again", empty[0])
	}
	whole, err := evaluation.Merge(shards, time.Now().UTC())
	if err != nil {
		return evaluation.Report{}, stop.Setup(err)
	}
	whole.Warn(empty...)
	return whole.Report(), evaluation.NewStore(m.DataDir).Save(whole)
}
