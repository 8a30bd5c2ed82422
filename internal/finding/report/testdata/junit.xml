<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tfwitness" tests="7" failures="2" errors="0" skipped="3">
  <testsuite name="live/prod" tests="7" failures="2" errors="0" skipped="3">
    <testcase name="tfwitness apply default" classname="live/prod">
      <system-out>2 of 3 changed resources did not end as written</system-out>
    </testcase>
    <testcase name="one of vault_token.a, vault_token.b policies perpetual-diff aaaaaaaa" classname="live/prod">
      <failure message="policies will be planned again" type="error">one of vault_token.a, vault_token.b: policies will be planned again&#xA;&#xA;The next apply would DESTROY this resource and create it again.&#xA;&#xA;See https://github.com/tfwitness/tfwitness/blob/main/docs/findings/perpetual-diff.md</failure>
    </testcase>
    <testcase name="module.team[&#34;a.b&#34;].rancher2_notifier.mail smtp_config[0].tls changed bbbbbbbb" classname="live/prod" file="live/prod/my team/main.tf" line="23">
      <failure message="smtp_config[0].tls did not take effect" type="warning">module.team[&#34;a.b&#34;].rancher2_notifier.mail: smtp_config[0].tls did not take effect&#xA;&#xA;  written   false&#xA;  sent      (absent)    POST /v3/notifiers&#xA;  answered  true&#xA;  stored    true&#xA;&#xA;The provider left this value out of its request. Every later plan will show this change again.&#xA;&#xA;live/prod/my team/main.tf:23&#xA;&#xA;See https://github.com/tfwitness/tfwitness/blob/main/docs/findings/changed.md</failure>
    </testcase>
    <testcase name="aws_vpc.this cidr_block conflict cccccccc" classname="live/prod" file="live/prod/main.tf" line="4">
      <system-out>aws_vpc.this: Conflicting configuration arguments&#xA;&#xA;With these inputs:&#xA;  ipv6    = true&#xA;  pool_id = &#34;x&#34;&#xA;&#xA;live/prod/main.tf:4&#xA;&#xA;See https://github.com/tfwitness/tfwitness/blob/main/docs/findings/conflict.md</system-out>
    </testcase>
    <testcase name="rundeck_job.step command[0].step_plugin dropped dddddddd" classname="live/prod">
      <skipped message="Accepted: No such plugin yet."></skipped>
    </testcase>
    <testcase name="vault_mount.a" classname="live/prod">
      <skipped message="Not verified: the read failed"></skipped>
    </testcase>
    <testcase name="vault_mount.b" classname="live/prod">
      <skipped message="Not verified: the read failed"></skipped>
    </testcase>
  </testsuite>
</testsuites>
