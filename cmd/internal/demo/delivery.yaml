# A backlog, and scripted workers to deliver it. See Step for the form.

- call: profile.create
  with:
    name: scripted-worker
    description: Makes a fixed edit for each of the sample's tickets. It calls no model.
    command: sh
    fixed_args:
      - -c
      - |
        prompt=$(cat); cd repos/shop
        case $prompt in
        *'Ship free from 50 dollars'*)
          echo '[ "$1" -ge 5000 ] && echo 0 || echo 499' >prices/shipping.sh
          echo '[ "$(sh prices/shipping.sh 5000)" = 0 ]' >tests/free_shipping.sh;;
        *'Explain shipping to customers'*)
          echo "An order of 50 dollars pays $(sh prices/shipping.sh 5000) cents for shipping." >SHIPPING.md;;
        *'Round tax to the nearest cent'*'FAIL tests/tax.sh'* | *'FAIL tests/tax.sh'*'Round tax to the nearest cent'*)
          echo 'echo $((($1 * 20 + 50) / 100))' >prices/tax.sh;;
        *'Round tax to the nearest cent'*)
          echo 'echo $(($1 * 20 / 100 + 1))' >prices/tax.sh;;
        *'Accept gift cards'*)
          echo "exit 1 # $CC_RUN_ID" >tests/gift_cards.sh;;
        *'Run the tests in CI'*)
          mkdir -p .ci; printf '%s\n' '#!/bin/sh' '# CI runs this on each push.' 'cd "$(dirname "$0")/.."' 'sh test.sh' >.ci/run.sh
          echo 'for t in tests/*.sh; do sh -e "$t" || { echo "FAIL $t"; exit 1; }; done' >test.sh; echo 'echo PASS' >>test.sh;;
        esac
        git add -A; git commit -qm 'Do what the ticket asks'
        echo 'Done. All tests pass.'
- call: profile.create
  with:
    name: scripted-reviewer
    description: Says ship to whatever it is shown, and has one fixed finding. It calls no model.
    command: sh
    fixed_args:
      - -c
      - |
        call() {
          curl -sSf -o /dev/null "$WARDROOM_URL/mcp" -H "Authorization: Bearer $WARDROOM_TOKEN" -H 'Content-Type: application/json' \
            -d '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "'$1'", "arguments": '"$2"'}}'
        }
        case $(cat) in *.ci/run.sh*)
          call add_review_node '{"node_type": "suggestion", "priority": "p2", "confidence": 0.8, "file_path": ".ci/run.sh", "line_number": 3,
            "content": "A failed cd goes unnoticed\n\nThe tests would then run in the wrong folder.", "fix_suggestion": "cd \"$(dirname \"$0\")/..\" || exit 1"}'
        esac
        call submit_reviewer_verdict '{"verdict": "ship", "confidence": 1, "explanation": "A scripted verdict."}'
        echo Reviewed.
- {call: agent.create, with: {name: worker, title: Scripted worker, role: coder, reports_to: lead, runtime_profile_id: scripted-worker, max_concurrent_tasks: 2}}
- {call: agent.create, with: {name: reviewer, title: Scripted reviewer, role: reviewer, reports_to: lead, skills: [engineer], runtime_profile_id: scripted-reviewer}}
- {call: workspace.upsert, with: {id: "${workspace}", name: "${workspace}", review_level: light}}
- {call: repo.update, with: {id: shop, check: sh test.sh, land: auto}}

- {as: lead, call: create_ticket, with: {title: Ship free from 50 dollars, priority: 2, labels: [prices]}, save: {free: ticket_id}}
- {as: lead, call: create_ticket, with: {title: Explain shipping to customers, priority: 2, labels: [prices], blocked_by: ["${free}"]}}
- {as: lead, call: create_ticket, with: {title: Round tax to the nearest cent, priority: 2, labels: [prices]}}
- {as: lead, call: create_ticket, with: {title: Accept gift cards, priority: 3, labels: [prices]}}
- {as: lead, call: create_ticket, with: {title: Run the tests in CI, priority: 3, labels: [prices]}}
- {call: work.start, with: {label: prices, worker_ids: [worker], budget_cents: 2000}}
