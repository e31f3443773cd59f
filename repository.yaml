# Makes this repository one that Home Assistant's app store can add.
name: Kinfolk
