package forgetest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

func unresolved(format string, args ...any) error {
	return graphError{"NOT_FOUND", "Could not resolve to " + fmt.Sprintf(format, args...) + "."}
}

func (s *Server) queryObject() object {
	return object{
		"__typename": "Query",
		"repository": func(args arguments) (any, error) {
			if name := args.Owner + "/" + args.Name; !strings.EqualFold(name, upstream) {
				return nil, unresolved("a Repository with the name '%s'", name)
			}
			return s.repositoryObject(), nil
		},
		"node": func(args arguments) (any, error) {
			for _, t := range s.threads {
				if t.nodeID() == args.ID {
					return s.threadObject(t), nil
				}
			}
			i, err := s.pullNode(args.ID)
			if err != nil {
				return nil, err
			}
			return s.pullObject(i), nil
		},
	}
}

func (s *Server) mutationObject() object {
	return object{
		"__typename": "Mutation",
		"resolveReviewThread": func(args arguments) (any, error) {
			for _, t := range s.threads {
				if t.nodeID() != args.Input.ThreadID {
					continue
				} else if !s.mayEdit(&t.pull.comment) {
					return nil, graphError{"FORBIDDEN", notForIntegration}
				}
				t.resolved = true
				return object{"__typename": "ResolveReviewThreadPayload", "clientMutationId": nil, "thread": s.threadObject(t)}, nil
			}
			return nil, unresolved("a node with the global id of '%s'", args.Input.ThreadID)
		},
		"markPullRequestReadyForReview": func(args arguments) (any, error) {
			i, err := s.pullNode(args.Input.PullRequestID)
			if err != nil {
				return nil, err
			}
			if s.settings.Archived || !s.mayEdit(&i.comment) {
				return nil, graphError{"FORBIDDEN", s.viewer() + " may not change this pull request."}
			}
			i.pull.draft = false
			return object{"__typename": "MarkPullRequestReadyForReviewPayload", "clientMutationId": nil, "pullRequest": s.pullObject(i)}, nil
		},
	}
}

func (s *Server) pullNode(id string) (*issue, error) {
	for _, i := range s.issues {
		if i.pull != nil && pullNodeID(i) == id {
			return i, nil
		}
	}
	return nil, unresolved("a node with the global id of '%s'", id)
}

func (s *Server) repositoryObject() object {
	return object{
		"__typename": "Repository",
		"ref":        s.resolveRef,
		"issue": func(args arguments) (any, error) {
			if i := s.issue(args.Number); i != nil && i.pull == nil {
				return s.issueObject(i), nil
			}
			return nil, unresolved("an Issue with the number of %d", args.Number)
		},
		"issueOrPullRequest": func(args arguments) (any, error) {
			switch i := s.issue(args.Number); {
			case i == nil:
				return nil, unresolved("an issue or pull request with the number of %d", args.Number)
			case i.pull == nil:
				return s.issueObject(i), nil
			default:
				return s.pullObject(i), nil
			}
		},
		"pullRequest": func(args arguments) (any, error) {
			if i := s.pull(args.Number); i != nil {
				return s.pullObject(i), nil
			}
			return nil, unresolved("a PullRequest with the number of %d", args.Number)
		},
	}
}

// resolveRef gives null, and no error, for a ref that is missing.
func (s *Server) resolveRef(args arguments) (any, error) {
	name := args.QualifiedName
	if !strings.HasPrefix(name, "refs/") {
		name = "refs/heads/" + name
	}
	sha := s.resolve(upstream, name)
	if sha == "" {
		return nil, nil
	}
	ref := object{"__typename": "Ref", "target": object{"__typename": "Commit", "oid": sha}, "refUpdateRule": nil}
	if signed := s.settings.SignedCommits == byProtection; signed || len(s.settings.RequiredChecks) > 0 {
		ref["refUpdateRule"] = object{
			"__typename": "RefUpdateRule", "requiresSignatures": signed,
			"requiredStatusCheckContexts": append([]string{}, s.settings.RequiredChecks...),
		}
	}
	return ref, nil
}

func (s *Server) closes(pull, i *issue) bool {
	return pull.pull != nil && i.pull == nil && pull.pull.base == s.defaultBranch &&
		regexp.MustCompile(fmt.Sprintf(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +((%s)?#%d|%s)\b`, upstream, i.number, regexp.QuoteMeta(s.urlOf(i)))).MatchString(pull.body)
}

func (s *Server) issueObject(i *issue) object {
	var closers []object
	for _, other := range s.issues {
		if !other.closed && s.closes(other, i) {
			closers = append(closers, s.pullObject(other))
		}
	}
	result := object{
		"__typename": "Issue", "number": i.number, "closedByPullRequestsReferences": connection("PullRequest", closers),
		"timelineItems": connection("IssueTimelineItems", i.timeline), "lastEditedAt": nil, "editor": nil,
		"title": i.title, "body": i.body, "url": s.urlOf(i), "createdAt": i.created, "userContentEdits": connection("UserContentEdit", i.edits),
	}
	if i.editor != "" {
		result["lastEditedAt"], result["editor"] = i.editedAt, actorObject(i.editor)
	}
	return result
}

func (s *Server) pullObject(i *issue) object {
	return object{
		"__typename": "PullRequest", "id": pullNodeID(i), "number": i.number, "url": s.urlOf(i),
		"headRefName": i.pull.head, "isDraft": i.pull.draft, "state": strings.ToUpper(i.standing()), "createdAt": i.created,
		"closingIssuesReferences": func(args arguments) (any, error) {
			var closed []object
			for _, other := range s.issues {
				if s.closes(i, other) {
					closed = append(closed, s.issueObject(other))
				}
			}
			return connection("Issue", closed)(args)
		},
		"reviewThreads": func(args arguments) (any, error) {
			var threads []object
			for _, t := range s.threads {
				if t.pull == i {
					threads = append(threads, s.threadObject(t))
				}
			}
			return connection("PullRequestReviewThread", threads)(args)
		},
	}
}

func (s *Server) threadObject(t *thread) object {
	var comments []object
	for _, c := range t.comments {
		comments = append(comments, object{
			"__typename": "PullRequestReviewComment", "fullDatabaseId": strconv.FormatInt(c.id, 10),
			"body": c.body, "diffHunk": t.diffHunk(), "url": s.threadURL(t, c), "createdAt": c.created,
			"lastEditedAt": c.lastEdited(), "originalCommit": object{"__typename": "Commit", "oid": t.commit},
			"authorAssociation": s.association(c.author), "viewerDidAuthor": c.author == s.viewer(),
			// Unlike REST, GraphQL gives a bot's login without the suffix.
			"author": actorObject(c.author),
		})
	}
	result := object{
		"__typename": "PullRequestReviewThread", "id": t.nodeID(), "isResolved": t.resolved, "isOutdated": false,
		"path": t.Path, "line": orNull(t.Last), "originalLine": orNull(t.Last), "comments": connection("PullRequestReviewComment", comments),
		"startLine": nil, "originalStartLine": nil, "diffSide": "RIGHT", "subjectType": "LINE",
	}
	if t.First < t.Last {
		result["startLine"], result["originalStartLine"] = t.First, t.First
	}
	if t.Removed {
		result["diffSide"] = "LEFT"
	}
	if t.Last == 0 {
		result["subjectType"] = "FILE"
	}
	if s.textNow(t) != t.text {
		result["isOutdated"], result["line"], result["startLine"] = true, nil, nil
	}
	return result
}

func actorObject(login string) object {
	return object{"__typename": accountType(login), "login": strings.TrimSuffix(login, botSuffix)}
}
