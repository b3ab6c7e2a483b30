templateId: pr_review
name: Review a pull request
description: Starts a review when GitHub's pull_request webhook says that one was opened or changed.
inputs:
  - {key: lead, label: Who starts the review, default: ceo}
steps:
  - {id: start, kind: trigger}
  - id: is_new
    kind: router
    bodyKey: pipeline.condition
    triggers: [{sourceStepIds: [start]}]
    config:
      extras:
        predicate:
          type: and
          of:
            - {left: pull_request.number, op: exists}
            - type: or
              of:
                - {left: action, op: equals, right: opened}
                - {left: action, op: equals, right: reopened}
                - {left: action, op: equals, right: synchronize}
  - id: review
    kind: listen
    bodyKey: conversation.promptAgent
    triggers: [{sourceStepIds: [is_new], routeKey: "true"}]
    config:
      agentId: "{{lead}}"
      prompt: Call start_ai_review with repo_full_name {{repository.full_name}} and pr_number {{pull_request.number}}, and do nothing else.
