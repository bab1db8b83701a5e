<?xml version="1.0"?>
<!-- An arm on a turntable. Its wrist keeps the hand upright, and its two fingers close together. -->
<robot name="arm">
  <link name="base">
    <collision><origin xyz="0 0 0.015"/><geometry><box size="0.12 0.12 0.03"/></geometry></collision>
  </link>
  <link name="column">
    <inertial><origin xyz="0 0 0.09"/><mass value="0.8"/><inertia ixx="2.3e-3" iyy="2.3e-3" izz="2.5e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.085"/><geometry><cylinder radius="0.025" length="0.17"/></geometry></collision>
    <collision><origin xyz="0 0 0.17"/><geometry><sphere radius="0.032"/></geometry></collision>
  </link>
  <link name="boom">
    <inertial><origin xyz="0.14 0 0"/><mass value="0.5"/><inertia ixx="7.5e-5" iyy="3.3e-3" izz="3.3e-3" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.12 0 0"/><geometry><box size="0.24 0.03 0.03"/></geometry></collision>
    <collision><origin xyz="0.24 0 0"/><geometry><sphere radius="0.024"/></geometry></collision>
  </link>
  <link name="hand">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.25"/><inertia ixx="4e-4" iyy="3e-4" izz="2e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.05"/><geometry><box size="0.022 0.022 0.1"/></geometry></collision>
    <collision><origin xyz="0 0 -0.11"/><geometry><box size="0.1 0.034 0.02"/></geometry></collision>
  </link>
  <link name="left">
    <inertial><origin xyz="0 0 -0.035"/><mass value="0.04"/><inertia ixx="2e-5" iyy="1.7e-5" izz="3.3e-6" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.035"/><geometry><box size="0.008 0.03 0.07"/></geometry></collision>
  </link>
  <link name="right">
    <inertial><origin xyz="0 0 -0.035"/><mass value="0.04"/><inertia ixx="2e-5" iyy="1.7e-5" izz="3.3e-6" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.035"/><geometry><box size="0.008 0.03 0.07"/></geometry></collision>
  </link>

  <joint name="turn" type="continuous">
    <parent link="base"/><child link="column"/><origin xyz="0 0 0.03"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="column"/><child link="boom"/><origin xyz="0 0 0.17"/><axis xyz="0 -1 0"/>
    <limit lower="-0.3" upper="1.2" effort="20"/>
  </joint>
  <joint name="wrist" type="continuous">
    <parent link="boom"/><child link="hand"/><origin xyz="0.24 0 0"/><axis xyz="0 1 0"/>
    <mimic joint="lift"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left"/><origin xyz="-0.038 0 -0.12"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.03" effort="30"/><dynamics damping="100"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="hand"/><child link="right"/><origin xyz="0.038 0 -0.12"/><axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.03" effort="30"/><mimic joint="grip"/>
  </joint>
</robot>
