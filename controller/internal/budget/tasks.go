package budget

import (
	"errors"
	"io/fs"

	"gh-factory/controller/record"
)

// TaskRun is nil for a task that has not begun, or whose run has been removed.
func TaskRun(store record.Store, task *record.ProjectTask) (*record.Run, error) {
	if !record.IsID(task.Run) {
		return nil, nil
	}
	run, err := store.Load(task.Run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return run, err
}

// RecountTasks is for a project that was killed, which could not note what its tasks last used.
func RecountTasks(store record.Store, project *record.Run) {
	if project.Project == nil {
		return
	}
	for i := range project.Project.Tasks {
		task := &project.Project.Tasks[i]
		if run, _ := TaskRun(store, task); run != nil {
			task.Used = Tally(run)
		}
	}
}
